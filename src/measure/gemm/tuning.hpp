#pragma once

#include "measure/bench.hpp"
#include "measure/gemm/matrices.hpp"

namespace rigfit::gemm {

// An implementation's best configuration for one problem.
struct Tuned {
  Implementation* implementation = nullptr;
  Value config;
  double seconds = 0;  // of one product, roughly
  double error = 0;
  int64_t trials = 0;
  double tuning_seconds = 0;
};

struct TuningRules {
  double deadline = 0;  // of the search; the first guess is run in any case
  std::optional<double> max_error;
};

// Checks the first guess, and searches the implementation's space while there is time. Every candidate is checked.
// Throws Failure::wrong_result or Failure::unsupported when none passes.
Tuned tune_implementation(Bench& bench, Implementation& implementation, Matrices& matrices, const TuningRules& rules);

// Of the prepared product, from a batch that lasts about `batch_seconds`. The smaller batches before it warm the caches
// and wake the threads, and keep a busy machine from making it far too long.
double seconds_per_product(Bench& bench, Implementation& implementation, double batch_seconds);

}  // namespace rigfit::gemm
