#pragma once

#include "tune/job_run.hpp"

namespace rigfit::tune {

// Where a job's trials are kept: under the store, or under the folder that tasks share. Its name comes from all that a
// finished trial's figure rests on. The space is not part of that, so editing it keeps the trials.
std::string journal_folder(const Job& job, const TunedResult& conditions, const JobSetup& setup);

}  // namespace rigfit::tune
