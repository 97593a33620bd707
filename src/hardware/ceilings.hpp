#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "model/device.hpp"

namespace rigfit {

enum class Precision { fp32, fp64, fp16, bf16, int8 };
constexpr auto enum_names(Precision /*tag*/) { return std::array{"fp32", "fp64", "fp16", "bf16", "int8"}; }

// The most operations that the whole device's vector units can finish in one clock cycle, in packed or dot-product
// form where there is one. A multiply-add is 2. Empty when no table knows it.
std::optional<double> flops_per_cycle(const Device& device, Precision precision);

// The fp32 lanes of one x86 core's FMA units. For models with a single or narrower unit, only an upper bound.
std::optional<double> x86_fp32_lanes(const Device& cpu);

// As `flops_per_cycle`, for the matrix units. `input` is a format such as "bf16" or "int8"; `accumulate` is "fp32",
// "fp16" or "int32". A sparse product counts its zeros, as data sheets do.
std::optional<double> matrix_operations_per_cycle(const Device& device, std::string_view input,
                                                  std::string_view accumulate, bool sparse);

// From the memory clock and bus width.
std::optional<double> memory_bytes_per_second(const Device& device);

}  // namespace rigfit
