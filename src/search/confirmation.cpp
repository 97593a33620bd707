#include "search/confirmation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/statistics.hpp"

// Successive halving picks one finalist: each round runs all that are left, once more than the round before, and keeps
// the better half. A paired t-test then holds that one against the baseline, on new runs only, since the runs that
// chose it are biased in its favour.
namespace rigfit::tune {
namespace {

constexpr size_t max_finalists = 8;   // three rounds of halving
constexpr double hopeless_gap = 0.2;  // a finalist this far behind is not worth another run, even with 5% of noise

// The test is judged only at these counts of pairs, since each judgement is another chance of a false alarm. Each has
// 0.5% on the side of a gain, so all four stay under 2%, however great the noise.
struct Checkpoint {
  size_t pairs;
  double student_t;  // two-sided 99%, for pairs - 1 degrees of freedom
};
constexpr std::array<Checkpoint, 4> checkpoints = {{{4, 5.841}, {8, 3.499}, {14, 3.012}, {24, 2.807}}};

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Ratios where the metric is positive; otherwise differences, as a share of the baseline.
Gain gain_of(const std::vector<double>& challenger, const std::vector<double>& baseline, Goal goal, double student_t) {
  const bool positive = *std::min_element(challenger.begin(), challenger.end()) > 0 &&
                        *std::min_element(baseline.begin(), baseline.end()) > 0;
  const double scale = mean_of(baseline) != 0 ? std::abs(mean_of(baseline)) : 1;
  std::vector<double> leads;
  for (size_t i = 0; i < baseline.size(); ++i) {
    leads.push_back((goal == Goal::max ? 1 : -1) *
                    (positive ? std::log(challenger[i] / baseline[i]) : (challenger[i] - baseline[i]) / scale));
  }
  const double mean = mean_of(leads);
  for (double& lead : leads) lead = (lead - mean) * (lead - mean);
  const double reach = student_t * std::sqrt(mean_of(leads) / static_cast<double>(leads.size() - 1));
  // e^700 is nearly the largest finite double.
  const auto as_gain = [&](double lead) { return positive ? std::expm1(std::min(lead, 700.0)) : lead; };
  return {as_gain(mean), as_gain(mean - reach), as_gain(mean + reach), std::ssize(leads)};
}

}  // namespace

double Finalist::median() const { return estimate_median(values).median; }

std::optional<Finalist> pick_best_finalist(std::vector<Finalist> field, Goal goal, const Rerun& rerun,
                                           const std::function<bool()>& has_time) {
  const auto keep_best = [&](size_t count) {
    std::stable_sort(field.begin(), field.end(), [&](const Finalist& a, const Finalist& b) {
      return goal == Goal::min ? a.median() < b.median() : a.median() > b.median();
    });
    field.resize(std::min(count, field.size()));
    if (field.empty()) return;
    const double best = field.front().median();
    std::erase_if(
        field, [&](const Finalist& other) { return std::abs(other.median() - best) > hopeless_gap * std::abs(best); });
  };
  keep_best(max_finalists);
  for (size_t repeats = 1; !field.empty(); ++repeats) {
    for (size_t round = 0; round < repeats; ++round) {
      std::erase_if(field, [&](Finalist& finalist) {
        if (has_time && !has_time()) return false;
        const auto value = rerun(finalist.trial);
        if (value) finalist.values.push_back(*value);
        return !value;
      });
    }
    keep_best((field.size() + 1) / 2);
    if (field.size() == 1) return field.front();
  }
  return std::nullopt;
}

PairedTest run_paired_test(size_t challenger, size_t baseline, Goal goal, double margin, const Rerun& rerun) {
  PairedTest result{.challenger = {challenger}, .baseline = {baseline}};
  for (const Checkpoint& checkpoint : checkpoints) {
    while (result.baseline.values.size() < checkpoint.pairs) {
      // Each goes first in turn, so that a drift favours neither.
      std::array sides = {&result.challenger, &result.baseline};
      if (result.baseline.values.size() % 2 == 1) std::swap(sides[0], sides[1]);
      for (Finalist* side : sides) {
        const auto value = rerun(side->trial);
        if (!value) {
          result.failed = side->trial;
          return result;
        }
        side->values.push_back(*value);
      }
    }
    result.gain = gain_of(result.challenger.values, result.baseline.values, goal, checkpoint.student_t);
    if (result.gain.low > margin) result.verdict = TuningVerdict::improved;
    if (result.gain.high <= margin) result.verdict = TuningVerdict::baseline_kept;
    if (result.verdict != TuningVerdict::undecided) break;
  }
  return result;
}

}  // namespace rigfit::tune
