#pragma once

#include "isolation/worker.hpp"
#include "resolve/job_rules.hpp"
#include "search/tuner.hpp"
#include "tune/job.hpp"

namespace rigfit::tune {

struct JobSetup {
  const Host& host;
  const Facts& facts;
  const JobRules& rules;
  WorkerSetup worker;
  std::string store_folder;
  bool pin = true;
  bool fresh = false;
  std::string shared_folder;  // through which several tasks divide the work
  double lease_seconds = 30;  // after which a silent task's work is taken over
};

struct JobResult {
  Tuning tuning;
  std::string saved_as;
};

// Tunes a job on this machine, resuming its journal, and stores the winner. The device must be usable through the back
// end of `setup.facts`.
JobResult run_job(const Job& job, const JobSetup& setup, TuneOptions options);

}  // namespace rigfit::tune
