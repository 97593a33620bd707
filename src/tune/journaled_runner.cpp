#include "tune/journaled_runner.hpp"

#include <cmath>

#include "base/cleanup.hpp"
#include "base/format.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"

namespace rigfit::tune {
namespace {

constexpr double not_worth_repeating = 0.2;

std::string key_of_rerun(const std::string& key, const std::string& confirmation, int64_t ordinal) {
  return formatted("{}/{}/{}", key, confirmation, ordinal);
}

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
  if (now_seconds() >= deadline()) throw OutOfTime();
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

  const auto is_far_behind = [&](double value, double other) {
    return (value - other) * (job_.goal == Goal::min ? 1 : -1) > not_worth_repeating * std::abs(other);
  };
  // A first run may be slow for a cache or a JIT. With repeats, it is neither cut short nor the only one.
  Trial trial = attempt_in_turn(config, job_.repeats > 1 ? std::nullopt : best, is_baseline);
  std::vector<double> values;
  for (int64_t runs = 1; trial.passed(); ++runs) {
    if (runs == 2 && is_far_behind(values.front(), *trial.value)) values.clear();
    values.push_back(*trial.value);
    trial.value = estimate_median(values).median;
    if (runs >= job_.repeats || (runs > 1 && best && is_far_behind(*trial.value, *best))) break;
    trial = attempt_in_turn(config, best, false);
  }
  journal_.add(key, trial);
  return trial;
}

Trial JournaledRunner::rerun(const Value& config, const std::string& confirmation, int64_t ordinal) {
  const std::string key = key_of_rerun(key_of(config), confirmation, ordinal);
  if (journal_.find(key) == nullptr) journal_.add(key, attempt_in_turn(config, std::nullopt, false));
  return *journal_.find(key);
}

bool JournaledRunner::has_rerun(const Value& config, const std::string& confirmation) const {
  return journal_.find(key_of_rerun(key_of(config), confirmation, 0)) != nullptr;
}

}  // namespace rigfit::tune
