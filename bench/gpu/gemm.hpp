#pragma once

#include "scorecard.hpp"

// Both take 4096 x 4096 x 4096, or a smaller cube where memory is short.
namespace rigfit {

// Of cuBLASLt or rocBLAS. Throws Failure::absent without it.
double library_sgemm_flops(const Card& card);

// Tunes our kernels for `seconds` a type, and times them in turns with the library.
void check_gemm(const Card& card, double seconds);

}  // namespace rigfit
