#pragma once

#include "measure/gemm/problem.hpp"
#include "model/profile.hpp"

namespace rigfit {

// What the user asked for. An empty list means the default.
struct ProfileRequest {
  Strings only;  // globs over figures' names
  Strings backends;
  Strings devices;  // positions or ids, or "all"
  Strings shapes;   // of gemm, as MxNxK
  Strings dtypes;
  bool full = false;
  std::optional<double> budget_seconds;  // for each device
  double timeout_seconds = 60;           // for each benchmark, compiling included
};

// One device to measure, through the first of these back ends that opens.
struct Target {
  const Device* device;
  std::vector<Backend> backends;
};

struct Plan {
  std::vector<Target> targets;
  Strings benchmarks;
  Strings figures;                      // the names that are wanted of them
  std::vector<gemm::Problem> problems;  // run last, in the time that is left
  bool is_quick_set = true;
  bool is_full_set = false;
  double budget_seconds = 0;
  double max_seconds_each = 0;
  double max_seconds_per_problem = 0;
  Strings notes;  // what was asked for but cannot be measured

  [[nodiscard]] Strings benchmarks_for(Backend backend) const;
  [[nodiscard]] double seconds_each(const Strings& chosen) const;  // for one figure
};

// Throws InputError on an unknown benchmark, back end, shape or type. Needs no probe, so a typo costs no time.
void validate(const ProfileRequest& request);

// Also throws on an unknown device. The plan points into `host`.
Plan plan_profile(const ProfileRequest& request, const Host& host);

}  // namespace rigfit
