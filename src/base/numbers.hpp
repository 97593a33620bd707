#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/names.hpp"

// The number formats of device memory, little-endian.
namespace rigfit {

// fp8 is OCP's E4M3. fp8_fnuz is CDNA 3's variant, with a bias of 8. fp4 is E2M1. tf32 is stored as fp32.
// clang-format off
enum class Number {
  fp64, fp32, tf32, fp16, bf16, fp8, fp8_e5m2, fp8_fnuz, fp4, int64, int32, int16, int8, int4, uint64, uint32, uint16,
  uint8
};
constexpr auto enum_names(Number /*tag*/) {
  return std::array{"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "fp8_e5m2", "fp8_fnuz", "fp4", "int64", "int32",
                    "int16", "int8", "int4", "uint64", "uint32", "uint16", "uint8"};
}
// clang-format on

int bits_of(Number format);
constexpr bool is_integer(Number format) { return format >= Number::int64; }
constexpr bool is_unsigned(Number format) { return format >= Number::uint64; }

// Floats round to the nearest even; formats without infinity saturate. Integers truncate and wrap.
uint64_t encode_number(Number format, double value);
double decode_number(Number format, uint64_t bits);

std::vector<std::byte> pack_numbers(Number format, std::span<const double> values);
double number_at(Number format, std::span<const std::byte> packed, size_t index);

}  // namespace rigfit
