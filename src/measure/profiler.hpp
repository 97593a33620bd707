#pragma once

#include "isolation/worker.hpp"
#include "measure/plan.hpp"

namespace rigfit {

using ShowProgress = std::function<void(int64_t done, int64_t total, const std::string& doing)>;

// Measures each target in a worker. A benchmark that fails, hangs or crashes is listed under `skipped`, and the rest go
// on in a new worker. When cancelled, returns what was measured so far, marked as interrupted. `history` is of
// earlier runs, and widens the intervals.
Profile run_profile(const Host& host, const ProfileRequest& request, const WorkerSetup& worker,
                    const ShowProgress& progress, const std::vector<FigureHistory>& history = {});

}  // namespace rigfit
