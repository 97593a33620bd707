#include "sampling/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit {
namespace {

constexpr double max_growth = 8;                  // so that one misleadingly short run cannot lead to a watchdog reset
constexpr size_t min_samples = 5;                 // the median then survives two disturbed ones
constexpr size_t samples_before_early_stop = 20;  // with fewer, an interval is often narrow by luck

double checked(double seconds) {
  if (std::isfinite(seconds) && seconds > 0) return seconds;
  throw Error(Failure::wrong_result, formatted("the timer gave an impossible time of {} s", seconds));
}

// Clocks ramp for up to hundreds of milliseconds, so it goes on while runs still get faster.
void warm_up(const TimedRun& run, int64_t work, const SamplingPlan& plan) {
  const double start = plan.clock();
  double best = std::numeric_limits<double>::infinity();
  double last_gain = start;
  while (plan.clock() - last_gain < 0.1 * plan.budget_seconds && plan.clock() - start < 0.4 * plan.budget_seconds) {
    const double seconds = checked(run(work));
    if (seconds < 0.99 * best) {
      best = seconds;
      last_gain = plan.clock();
    }
  }
}

}  // namespace

int64_t calibrate(const TimedRun& run, const SamplingPlan& plan) {
  run(1);  // drivers compile and page in at the first launch
  int64_t work = 1;
  while (work < plan.max_work) {
    double seconds = checked(run(work));
    // One preempted run must not end the growth early.
    if (seconds > 0.7 * plan.sample_seconds) seconds = std::min(seconds, checked(run(work)));
    if (seconds > 0.7 * plan.sample_seconds) break;
    const double grown = std::ceil(static_cast<double>(work) * std::min(max_growth, plan.sample_seconds / seconds));
    work = std::min(plan.max_work, static_cast<int64_t>(grown));
  }
  return work;
}

Sampled sample(const TimedRun& run, int64_t work, const SamplingPlan& plan) {
  const double start = plan.clock();
  warm_up(run, work, plan);
  std::vector<double> times;
  for (bool done = false; !done;) {
    times.push_back(checked(run(work)) / static_cast<double>(work));
    const double spent = (plan.clock() - start) / plan.budget_seconds;
    // Neighbouring samples are alike, so a narrow interval counts only once they span some time.
    const bool settled = spent >= 0.5 && times.size() >= samples_before_early_stop && times.size() % 4 == 0 &&
                         estimate_median(times).relative_error() <= plan.target_error;
    done = settled || (spent >= 1 && times.size() >= min_samples);
  }
  return {estimate_median(times), std::ssize(times), work};
}

}  // namespace rigfit
