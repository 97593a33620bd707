#pragma once

#include "search/tuner.hpp"
#include "tune/work_queue.hpp"

namespace rigfit::tune {

// Like run_tuning, as one of several tasks on like devices. Trials are numbered pieces of the queue, so the budget is
// exact and each configuration is measured once. One task then holds the finals on its own device. All return its
// record.
Tuning run_shared_tuning(const Space& space, Runner& runner, const TuneOptions& options, WorkQueue& queue,
                         const std::function<bool()>& cancelled);

}  // namespace rigfit::tune
