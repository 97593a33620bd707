#pragma once

#include "measure/bench.hpp"
#include "measure/budget.hpp"
#include "measure/gemm/implementation.hpp"

namespace rigfit::gemm {

// Tunes our kernel for one problem, then times it and each library in turns. Adds a figure or a skipped row for every
// implementation, the missing ones too.
void measure_problem(Bench& bench, const Implementations& implementations, const Problem& problem,
                     const ProblemBudget& budget);

inline constexpr const char* out_of_time = "does not fit the time that was left; raise the budget";

}  // namespace rigfit::gemm
