#include "search/observations.hpp"

#include <algorithm>
#include <cmath>

namespace rigfit::tune {
namespace {

// A new choice costs a whole fit. Making one only when the count has grown by a factor keeps the cost of a trial level.
constexpr double growth_between_choices = 1.4;
constexpr size_t min_between_choices = 16;  // after a new best, which the model should soon know of
// The model's prior mean. A little better than the median, so that an unknown region looks worth a trial.
constexpr double usual_quantile = 0.42;
// Of a log loss over the usual one. Without a cap, a few very slow configurations would drown the differences among the
// good ones.
constexpr double max_excess = 0.2;

// Where most fail, a failure must be far worse than any success, or nothing would lead away from them.
double usual_of(const std::vector<double>& sorted, size_t with_failures) {
  if (2 * sorted.size() < with_failures) return sorted.back() + 0.5;
  return sorted[static_cast<size_t>(static_cast<double>(sorted.size()) * usual_quantile)];
}

}  // namespace

bool Observations::add(const Observation& observation) {
  all_.push_back(observation);
  const bool is_best = observation.loss && (!best_ || observation.loss < best_);
  if (is_best) best_ = observation.loss;
  if (count() <= max_chosen) {
    chosen_.push_back(observation);
    return false;
  }
  has_improved_ = has_improved_ || is_best;
  const bool is_due =
      has_improved_ ? count() >= count_at_choice_ + min_between_choices
                    : static_cast<double>(count()) >= growth_between_choices * static_cast<double>(count_at_choice_);
  if (is_due) choose_anew();
  return is_due;
}

// The best, and as many again from all ranks of the others, so that bad regions stay known.
void Observations::choose_anew() {
  if (count() <= max_chosen) return;
  std::stable_sort(all_.begin(), all_.end(),
                   [](const auto& a, const auto& b) { return a.loss && (!b.loss || a.loss < b.loss); });
  constexpr size_t half = max_chosen / 2;
  for (size_t i = 0; i < half; ++i) {
    chosen_[i] = all_[i];
    chosen_[half + i] = all_[half + i * (count() - half) / half];
  }
  count_at_choice_ = count();
  has_improved_ = false;
}

std::vector<double> Observations::targets() const {
  const auto all = [&](auto test) {
    return std::all_of(chosen_.begin(), chosen_.end(), [&](const auto& one) { return !one.loss || test(*one.loss); });
  };
  const bool one_sign = all([](double loss) { return loss > 0; }) || all([](double loss) { return loss < 0; });
  const auto scaled = [&](double loss) { return one_sign ? std::copysign(1, loss) * std::log(std::abs(loss)) : loss; };
  // Later on the usual loss moves only now and then, since each move costs the model a pass over the whole pool.
  const size_t counted = chosen_.size() < 48 ? chosen_.size() : chosen_.size() / 8 * 8;
  std::vector<double> sorted;
  for (size_t i = 0; i < counted; ++i) {
    if (chosen_[i].loss) sorted.push_back(scaled(*chosen_[i].loss));
  }
  std::sort(sorted.begin(), sorted.end());

  std::vector<double> values;
  values.reserve(chosen_.size());
  for (const Observation& one : chosen_) {
    if (sorted.empty()) {
      values.push_back(one.loss ? -1 : 0);
      continue;
    }
    const double usual = usual_of(sorted, counted);
    const double excess = (one.loss ? scaled(*one.loss) : std::max(usual, sorted.back())) - usual;
    values.push_back(excess < 0 ? excess : -max_excess * std::expm1(-excess));
  }
  return values;
}

}  // namespace rigfit::tune
