#include "tune/journaled_runner.hpp"

#include <cmath>

#include "base/cleanup.hpp"
#include "base/format.hpp"
#include "base/statistics.hpp"

namespace rigfit::tune {
namespace {

constexpr double not_worth_repeating = 0.2;

}  // namespace

std::vector<Trial> JournaledRunner::finished() const {
  std::vector<Trial> trials;
  for (const auto& [key, trial] : journal_.entries()) {
    if (job_.space.point_of(trial.config) && key == key_of(trial.config) && journal_.find(key) == &trial)
      trials.push_back(trial);
  }
  return trials;
}

Trial JournaledRunner::attempt_in_turn(const Value& config, std::optional<double> best, bool is_first_of_baseline) {
  setup_.turns.take(files_written(config));
  const Cleanup end_turn([this] { setup_.turns.give_back(); });
  Trial trial = attempt(config, best, is_first_of_baseline);
  setup_.inputs.drop_those_written();
  trial.reason = secrets().masked(trial.reason);
  trial.output = secrets().masked(trial.output);
  return trial;
}

Trial JournaledRunner::run(const Value& config, std::optional<double> best) {
  const std::string key = key_of(config);
  const bool is_baseline = config == job_.baseline;
  if (const Trial* known = journal_.find(key); known != nullptr && (known->passed() || !is_baseline)) return *known;

  Trial trial = attempt_in_turn(config, best, is_baseline);
  std::vector<double> values;
  while (trial.passed()) {
    values.push_back(*trial.value);
    trial.value = estimate_median(values).median;
    const double behind = best ? (*trial.value - *best) * (job_.goal == Goal::min ? 1 : -1) : 0;
    if (std::ssize(values) >= job_.repeats || behind > not_worth_repeating * std::abs(best.value_or(0))) break;
    trial = attempt_in_turn(config, best, false);
  }
  journal_.add(key, trial);
  return trial;
}

Trial JournaledRunner::rerun(const Value& config, const std::string& confirmation, int64_t ordinal) {
  const std::string key = formatted("{}/{}/{}", key_of(config), confirmation, ordinal);
  if (journal_.find(key) == nullptr) journal_.add(key, attempt_in_turn(config, std::nullopt, false));
  return *journal_.find(key);
}

}  // namespace rigfit::tune
