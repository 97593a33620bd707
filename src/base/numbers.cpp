#include "base/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace rigfit {
namespace {

struct SmallFloat {
  int bits;
  int fraction_bits;
  int bias;
  uint64_t largest;  // the code of the largest finite magnitude
  bool has_infinity;

  [[nodiscard]] uint64_t sign() const { return uint64_t{1} << (bits - 1); }
};

SmallFloat layout_of(Number format) {
  switch (format) {
    case Number::fp16: return {16, 10, 15, 0x7bff, true};
    case Number::bf16: return {16, 7, 127, 0x7f7f, true};
    case Number::fp8: return {8, 3, 7, 0x7e, false};
    case Number::fp8_e5m2: return {8, 2, 15, 0x7b, true};
    case Number::fp4: return {4, 1, 1, 0x7, false};
    default: return {8, 3, 8, 0x7f, false};
  }
}

uint64_t encode_small(Number format, double value) {
  const SmallFloat layout = layout_of(format);
  const bool zero_is_unsigned = format == Number::fp8_fnuz;  // negative zero is its NaN
  if (std::isnan(value)) return zero_is_unsigned ? layout.sign() : layout.sign() - 1;
  const double size = std::min(std::abs(value), 0x1p200);
  const int exponent = std::max(size > 0 ? std::ilogb(size) : -layout.bias, 1 - layout.bias);
  // A fraction that rounds up to the next power of two carries into the exponent by itself.
  uint64_t code = static_cast<uint64_t>(std::nearbyint(std::ldexp(size, layout.fraction_bits - exponent))) +
                  (static_cast<uint64_t>(exponent + layout.bias - 1) << layout.fraction_bits);
  code = std::min(code, layout.largest + (layout.has_infinity ? 1 : 0));
  return std::signbit(value) && (code != 0 || !zero_is_unsigned) ? code | layout.sign() : code;
}

double decode_small(Number format, uint64_t bits) {
  const SmallFloat layout = layout_of(format);
  const uint64_t code = bits & (layout.sign() - 1);
  const double sign = (bits & layout.sign()) != 0 ? -1 : 1;
  if (layout.has_infinity && code == layout.largest + 1) return sign * std::numeric_limits<double>::infinity();
  if (code > layout.largest || (format == Number::fp8_fnuz && code == 0 && sign < 0))
    return std::numeric_limits<double>::quiet_NaN();
  const int exponent = std::max(1, static_cast<int>(code >> layout.fraction_bits));
  const uint64_t significand = code - (static_cast<uint64_t>(exponent - 1) << layout.fraction_bits);
  return sign * std::ldexp(static_cast<double>(significand), exponent - layout.bias - layout.fraction_bits);
}

}  // namespace

int bits_of(Number format) {
  constexpr std::array bits = {64, 32, 32, 16, 16, 8, 8, 8, 4, 64, 32, 16, 8, 4, 64, 32, 16, 8};
  return bits[static_cast<size_t>(format)];
}

uint64_t encode_number(Number format, double value) {
  if (format == Number::fp64) return std::bit_cast<uint64_t>(value);
  if (format == Number::fp32 || format == Number::tf32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (!is_integer(format)) return encode_small(format, value);
  const double held = std::isnan(value) ? 0 : std::clamp(value, -0x1p63, 0x1p64 - 2048);
  const uint64_t whole = held < 0 ? static_cast<uint64_t>(static_cast<int64_t>(held)) : static_cast<uint64_t>(held);
  return whole & (~uint64_t{0} >> (64 - bits_of(format)));
}

double decode_number(Number format, uint64_t bits) {
  if (format == Number::fp64) return std::bit_cast<double>(bits);
  if (format == Number::fp32 || format == Number::tf32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (!is_integer(format)) return decode_small(format, bits);
  const int spare = 64 - bits_of(format);
  if (is_unsigned(format)) return static_cast<double>(bits << spare >> spare);
  return static_cast<double>(static_cast<int64_t>(bits << spare) >> spare);
}

std::vector<std::byte> pack_numbers(Number format, std::span<const double> values) {
  const auto bits = static_cast<size_t>(bits_of(format));
  std::vector<std::byte> packed((values.size() * bits + 7) / 8);
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t code = encode_number(format, values[i]);
    if (bits < 8) {
      packed[i / 2] |= static_cast<std::byte>(code << (i % 2 * 4));
    } else {
      std::memcpy(&packed[i * bits / 8], &code, bits / 8);
    }
  }
  return packed;
}

double number_at(Number format, std::span<const std::byte> packed, size_t index) {
  const auto bits = static_cast<size_t>(bits_of(format));
  uint64_t code = 0;
  std::memcpy(&code, &packed[index * bits / 8], (bits + 7) / 8);
  return decode_number(format, code >> (index * bits % 8));
}

}  // namespace rigfit
