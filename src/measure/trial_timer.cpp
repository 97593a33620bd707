#include "measure/trial_timer.hpp"

#include <algorithm>

#include "sampling/sampler.hpp"

namespace rigfit {

double time_trial(const std::function<double()>& time_batch, const TrialTiming& timing, std::optional<double> best) {
  const double end = now_seconds() + timing.seconds;
  double least = time_batch();
  const auto is_hopeless = [&] { return best && least > timing.hopeless_ratio * *best; };

  if (timing.statistic == TrialTiming::Statistic::least) {
    while (now_seconds() + least < end && !is_hopeless()) least = std::min(least, time_batch());
    return least;
  }
  least = std::min(least, time_batch());  // so that one disturbed batch does not end up as the reported time
  if (is_hopeless()) return least;
  const TimedRun run = [&](int64_t /*work*/) { return time_batch(); };
  return sample(run, 1, {.budget_seconds = timing.seconds}).seconds_per_unit.median;
}

}  // namespace rigfit
