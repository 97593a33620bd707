#pragma once

#include "measure/chase.hpp"

// Experiments on one cache level whose capacity is known. Each throws NotObserved, with what it saw, where
// the property does not show.
namespace rigfit {

struct ObservedCache {
  int64_t bytes = 0;
  double hit_seconds = 0;
  double miss_seconds = 0;
  int64_t room_bytes = 0;  // the largest ring that the chase can lay
};

int64_t observe_line(Chase& chase, const ObservedCache& cache, int repeats, bool on_cpu);
int64_t observe_sector(Chase& chase, const ObservedCache& cache);
int64_t observe_ways(Chase& chase, const ObservedCache& cache);

// The whole device reads a footprint again and again.
Measurement reread_bandwidth(Bench& bench, int64_t footprint_bytes);

}  // namespace rigfit
