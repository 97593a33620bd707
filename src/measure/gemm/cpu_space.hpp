#pragma once

#include "backends/cpu/gemm/kernels.hpp"
#include "measure/gemm/implementation.hpp"

// The configurations of our CPU GEMM that are worth trying on a shape.
namespace rigfit::gemm {

tune::Space cpu_space(const Problem& problem, const cpu::GemmKernels& kernels, int64_t threads);
Value cpu_first_guess(const Problem& problem, const cpu::GemmKernels& kernels, int64_t threads);
cpu::Blocking blocking_of(const Value& config);

}  // namespace rigfit::gemm
