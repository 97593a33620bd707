#include "measure/budget.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "base/units.hpp"

namespace rigfit {
namespace {

// Shares of a device's budget, counted from its start.
constexpr double rounds_share = 0.86;             // the rest is for probing, saving and a last round that runs late
constexpr double rounds_share_before_gemm = 0.6;  // in a full profile, where GEMM is one part of many
constexpr double others_share = 0.4;              // beside a GEMM that was asked for by name, and so comes first
constexpr double gemm_aim = 0.92;                 // a problem cannot foresee its time exactly
constexpr double gemm_cutoff = 0.97;              // leaves time to kill the worker and save

constexpr double min_problem_seconds = 1;   // below this, fewer shapes are worth more than worse figures
constexpr double last_problem_share = 0.9;  // of what is left, since checking the result comes on top

// Shares of what is left of a problem's time.
constexpr double library_share = 0.15;  // a library has at most four configurations
constexpr double timing_share = 0.35;   // the figures come from this part alone
constexpr double search_share = 0.6;    // of a tuning; the best of many noisy trials is often only lucky

constexpr double timed_products = 3;                 // the fewest that give a median and an interval
constexpr double min_products = timed_products + 1;  // the first is checked

}  // namespace

void describe(Fields& fields, GemmTime& time) {
  fields.required("left", time.left);
  fields.required("for_first_figure", time.for_first_figure);
  fields.required("per_problem", time.per_problem);
}

DeviceBudget::DeviceBudget(const Plan& plan, double timeout_seconds)
    : plan_(plan), timeout_seconds_(timeout_seconds), started_(now_seconds()) {}

double DeviceBudget::rounds_deadline() const {
  if (plan_.problems.empty()) return time_at(rounds_share);
  return time_at(plan_.is_full_set ? rounds_share_before_gemm : others_share);
}

bool DeviceBudget::is_gemm_due() const { return now_seconds() >= time_at(others_share); }

// A GEMM that was asked for by name gets its share however long the rest took, and one figure on any budget.
void DeviceBudget::start_gemm() {
  if (plan_.is_full_set) return;
  started_ = std::max(started_, now_seconds() - others_share * plan_.budget_seconds);
  first_figure_until_ = now_seconds() + timeout_seconds_;
}

GemmTime DeviceBudget::gemm_time() const {
  return {.left = std::max(0.0, time_at(gemm_aim) - now_seconds()),
          .for_first_figure = std::max(0.0, gemm_aim * (first_figure_until_ - now_seconds())),
          .per_problem = plan_.max_seconds_per_problem};
}

bool DeviceBudget::may_start_problem() const {
  return now_seconds() < std::max(time_at(gemm_aim), first_figure_until_);
}

double DeviceBudget::seconds_until_cutoff() const {
  return std::max(0.0, std::max(time_at(gemm_cutoff), first_figure_until_) - now_seconds());
}

ProblemBudget::ProblemBudget(double fair_seconds, double max_seconds)
    : aim_(now_seconds() + fair_seconds), deadline_(now_seconds() + max_seconds) {}

ProblemBudget ProblemBudget::share_of(const GemmTime& time, int64_t later_problems) {
  const double share = std::max(min_problem_seconds, time.left / static_cast<double>(later_problems + 1));
  return {std::min({share, time.per_problem, last_problem_share * time.left}),
          std::max(time.left, time.for_first_figure)};
}

double ProblemBudget::seconds_left() const { return aim_ - now_seconds(); }

// One product more than the fewest, as the time of a product is only foreseen.
double ProblemBudget::affordable_product_seconds(double committed_seconds) const {
  return (deadline_ - now_seconds() - committed_seconds) / (min_products + 1);
}

double ProblemBudget::min_seconds_for(double product_seconds) { return min_products * product_seconds; }

double ProblemBudget::library_deadline() const { return now_seconds() + library_share * seconds_left(); }

double ProblemBudget::own_deadline(double round_seconds) const {
  return aim_ - std::max(timing_share * seconds_left(), timed_products * round_seconds);
}

double ProblemBudget::search_seconds(double deadline) { return search_share * (deadline - now_seconds()); }

// About 50 batches. One of 20 ms hides the cost of starting it, and one under 2 ms would not.
double ProblemBudget::batch_seconds() const { return std::clamp(seconds_left() / 50, 0.002, 0.02); }

// More time would narrow the interval no further: 2,000 products, from 1 s to 4 s, and 24 of a slow one.
double ProblemBudget::timing_seconds(double product_seconds) const {
  return std::min(seconds_left(), std::clamp(2000 * product_seconds, 1.0, std::max(4.0, 24 * product_seconds)));
}

}  // namespace rigfit
