#pragma once

#include "measure/gemm/implementation.hpp"

namespace rigfit {

// Holds a device's GEMM implementations to float64 on odd, prime and size-1 shapes.
//   RIGFIT_TEST_GEMM_CASES  takes only the first few, where compiling is slow
//   RIGFIT_TEST_GEMM_DRAWS  adds that many random configurations for each
void expect_right_products(Backend backend, Executor& executor, const Device& device);

// For CUDA and HIP, whose implementations take B from several buffers in turn.
void expect_every_copy_of_b_used(Backend backend, Executor& executor, const Device& device);

}  // namespace rigfit
