#pragma once

#include "measure/gemm/problem.hpp"
#include "model/profile.hpp"

namespace rigfit::gemm {

// The benchmarks whose figures `add_shares` needs.
Strings roofline_benchmarks(const std::vector<Problem>& problems);

// Adds the share of the peak and of the roofline to a `gemm` figure's details, as far as `measured` has the figures
// for them. Those must be of the same device, back end and run.
void add_shares(Measurement& figure, const std::vector<Measurement>& measured);

// How long the problem may take on such a device without being stuck.
double slowest_healthy_seconds(const Problem& problem, const std::vector<Measurement>& measured);

}  // namespace rigfit::gemm
