#pragma once

#include "measure/plan.hpp"

// How one device's time is divided. The benchmarks run first, in rounds. GEMM's problems then share what is left, and
// each problem divides its part between tuning the libraries, tuning our kernel and timing them all.
namespace rigfit {

// What is left for GEMM when a problem starts, in seconds.
struct GemmTime {
  double left = 0;              // for this problem and the later ones
  double for_first_figure = 0;  // while GEMM has no figure yet, it may go on this long, past the budget
  double per_problem = 0;       // the most, unless a problem cannot do with less
};

void describe(Fields& fields, GemmTime& time);

// The parent's side. It starts when it is made.
class DeviceBudget {
 public:
  DeviceBudget(const Plan& plan, double timeout_seconds);

  [[nodiscard]] double rounds_deadline() const;  // no benchmark is repeated past it
  [[nodiscard]] bool is_gemm_due() const;        // the figures that only serve GEMM have had their share

  void start_gemm();
  void note_gemm_figure() { first_figure_until_ = 0; }
  [[nodiscard]] GemmTime gemm_time() const;
  [[nodiscard]] bool may_start_problem() const;
  [[nodiscard]] double seconds_until_cutoff() const;  // at which a problem is stopped

 private:
  [[nodiscard]] double time_at(double share) const { return started_ + share * plan_.budget_seconds; }

  const Plan& plan_;
  double timeout_seconds_;
  double started_;
  double first_figure_until_ = 0;
};

// The worker's side, for one problem. It starts when it is made, and its deadlines are times by `now_seconds`.
class ProblemBudget {
 public:
  // What the problem should take, and what it may take if it cannot do with less.
  ProblemBudget(double fair_seconds, double max_seconds);
  static ProblemBudget share_of(const GemmTime& time, int64_t later_problems);

  // The longest that one product may take, once `committed_seconds` are spent on other things. May be negative.
  [[nodiscard]] double affordable_product_seconds(double committed_seconds) const;
  [[nodiscard]] static double min_seconds_for(double product_seconds);  // of one implementation

  [[nodiscard]] double library_deadline() const;
  [[nodiscard]] double own_deadline(double round_seconds) const;  // `round_seconds`: one product of each implementation
  [[nodiscard]] static double search_seconds(double deadline);    // the rest confirms the finalists

  // Of the timing at the end.
  [[nodiscard]] double batch_seconds() const;
  [[nodiscard]] double timing_seconds(double product_seconds) const;

 private:
  [[nodiscard]] double seconds_left() const;

  double aim_;
  double deadline_;
};

}  // namespace rigfit
