#include "measure/intervals.hpp"

#include <algorithm>
#include <cmath>

#include "base/fields.hpp"
#include "base/statistics.hpp"
#include "model/comparison.hpp"

namespace rigfit {
namespace {

constexpr double min_error = 0.02;   // clocks and the placing of pages differ by this much between any two runs
constexpr double noisy_error = 0.3;  // two intervals much wider than this could not tell a halving
constexpr size_t runs_that_show_the_usual = 3;

bool was_disturbed(const Measurement& round) {
  return has(round.flags, flag::busy) || has(round.flags, flag::shared_core);
}

bool is_too_wide(const Measurement& figure) {
  if (direction_of(figure) == 0 || !figure.low || !figure.high) return false;
  const double error = (*figure.high - *figure.low) / (2 * figure.value);
  return error > noisy_error;
}

// By a factor of e to the power of `reach`, each way.
void widen(Measurement& figure, double reach) {
  figure.low = std::min(figure.low.value_or(figure.value), figure.value * std::exp(-reach));
  figure.high = std::max(figure.high.value_or(figure.value), figure.value * std::exp(reach));
}

// How far most values lie from their median, as a logarithm. The farthest few are left out, so that one real change
// does not make every later run look noisy.
double scatter_of(const std::vector<double>& values) {
  const double median = estimate_median(values).median;
  std::vector<double> distances;
  distances.reserve(values.size());
  for (const double value : values) distances.push_back(std::abs(std::log(value / median)));
  std::sort(distances.begin(), distances.end());
  return distances[distances.size() - 1 - (distances.size() + 3) / 8];
}

std::vector<double> positive(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !(value > 0); });
  return values;
}

}  // namespace

Measurement merge_rounds(std::vector<Measurement> rounds) {
  const auto disturbed = std::count_if(rounds.begin(), rounds.end(), was_disturbed);
  const auto quiet = std::ssize(rounds) - disturbed;
  const bool is_flagged = quiet < 3 && disturbed >= quiet;
  if (!is_flagged) std::erase_if(rounds, was_disturbed);

  std::vector<double> values;
  values.reserve(rounds.size());
  int64_t samples = 0;
  Strings disturbances;
  for (const Measurement& round : rounds) {
    values.push_back(round.value);
    samples += round.samples.value_or(0);
    for (const char* name : {flag::busy, flag::shared_core}) {
      if (has(round.flags, name)) add_once(disturbances, name);
    }
  }
  // The middle round stands for all, so that its details, ceiling and sensors belong to the value.
  std::sort(rounds.begin(), rounds.end(), [](const auto& a, const auto& b) { return a.value < b.value; });
  Measurement figure = rounds[rounds.size() / 2];
  for (const std::string& name : disturbances) add_once(figure.flags, name);
  if (rounds.size() == 1) return figure;

  const Estimate estimate = estimate_median(values);
  figure.low = std::min(estimate.low, figure.low.value_or(figure.value));
  figure.high = std::max(estimate.high, figure.high.value_or(figure.value));
  if (direction_of(figure) != 0) widen(figure, scatter_of(values));
  if (figure.samples) figure.samples = samples;
  figure.details.set("rounds", encode(values));
  return figure;
}

bool is_unsettled(const Measurement& figure) { return was_disturbed(figure) || is_too_wide(figure); }

void finish_interval(Measurement& figure, const std::vector<double>& earlier) {
  if (direction_of(figure) == 0 || !(figure.value > 0)) return;
  widen(figure, min_error);
  // Around this run's value and not theirs: a device that has really slowed must show as such.
  if (const auto values = positive(earlier); values.size() > 1) {
    widen(figure, 1.25 * scatter_of(values));
    figure.details.set("earlier_runs", std::ssize(values));
  }
  if (is_too_wide(figure)) add_once(figure.flags, flag::noisy);
}

void hold_against_usual_peak(Measurement& figure, const std::vector<double>& earlier) {
  if (earlier.size() < runs_that_show_the_usual) return;
  const double share = figure.value / estimate_median(earlier).median;
  if (share < 0.75 && !has(figure.flags, flag::busy)) add_once(figure.flags, flag::shared_core);
  const double of_the_best = figure.value / *std::max_element(earlier.begin(), earlier.end());
  if (of_the_best > 0.85) std::erase(figure.flags, flag::shared_core);
}

}  // namespace rigfit
