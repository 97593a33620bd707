#pragma once

#include "measure/bench.hpp"

namespace rigfit {

inline constexpr int64_t repeats_in_a_graph = 32;  // enough to hide a replay's own cost

// The seconds of `times` repeats of some work, which `enqueue` queues as often as it is told.
// CUDA and HIP take a few microseconds of the host's time for each launch, so shorter kernels would all be timed at
// that rate. There a batch of `repeats_in_a_graph` or more is replayed from a graph.
double time_batch(Bench& bench, int64_t times, const std::function<void(int64_t)>& enqueue);

}  // namespace rigfit
