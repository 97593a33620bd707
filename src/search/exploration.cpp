#include "search/exploration.hpp"

#include "base/statistics.hpp"

namespace rigfit::tune {
namespace {

double loss_of_trial(const Trial& trial, Goal goal) { return goal == Goal::min ? *trial.value : -*trial.value; }

bool leads(const Trial& trial, const std::vector<Trial>& trials, std::optional<size_t> leader, Goal goal) {
  return trial.passed() && (!leader || loss_of_trial(trial, goal) < loss_of_trial(trials[*leader], goal));
}

}  // namespace

Exploration::Exploration(const Space& space, const TuneOptions& options)
    : space_(space),
      goal_(options.goal),
      outside_(options.baseline && !space.point_of(*options.baseline) ? 1 : 0),
      search_(space, static_cast<uint64_t>(options.seed), options.budget - outside_, options.prior) {}

std::optional<Value> Exploration::ask() {
  const auto point = search_.propose();
  if (!point) return std::nullopt;
  asked_.emplace(space_.config_at(*point), *point);
  return asked_->first;
}

void Exploration::tell(Trial trial) {
  const auto point = asked_ && asked_->first == trial.config ? asked_->second : space_.point_of(trial.config);
  if (point) search_.observe(*point, trial.passed() ? std::optional(loss_of_trial(trial, goal_)) : std::nullopt);
  if (leads(trial, trials_, best_, goal_)) best_ = trials_.size();
  trials_.push_back(std::move(trial));
}

void Exploration::tell_running(const Value& config) {
  const auto point = space_.point_of(config);
  if (!point) return;
  std::vector<double> losses;
  for (const Trial& trial : trials_) {
    if (trial.passed()) losses.push_back(loss_of_trial(trial, goal_));
  }
  search_.observe(*point, losses.empty() ? std::nullopt : std::optional(estimate_median(losses).median));
}

void Exploration::revise(size_t position, Trial trial) {
  trials_[position] = std::move(trial);
  best_ = best_of(trials_, goal_);
}

std::optional<int64_t> Exploration::size() const {
  const auto points = search_.size();
  return points ? std::optional(*points + outside_) : std::nullopt;
}

std::optional<size_t> best_of(const std::vector<Trial>& trials, Goal goal) {
  std::optional<size_t> best;
  for (size_t i = 0; i < trials.size(); ++i) {
    if (leads(trials[i], trials, best, goal)) best = i;
  }
  return best;
}

}  // namespace rigfit::tune
