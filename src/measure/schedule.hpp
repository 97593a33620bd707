#pragma once

#include "measure/plan.hpp"
#include "measure/worker.hpp"

namespace rigfit {

// The order of one device's steps. Each benchmark runs once in every round, so that its samples span the whole run. The
// plan's GEMM problems follow the last round, once each, as they need the rounds' figures for their roofline.
class Schedule {
 public:
  struct Entry {
    std::string benchmark;
    int rounds = 1;  // as planned; an unsettled figure gets more, and a late one fewer
    std::vector<StepReply> replies;
    double min_seconds = std::numeric_limits<double>::infinity();  // that a round has taken
    std::optional<gemm::Problem> problem;

    // The rounds as one. A later round that fails takes the figures with it.
    [[nodiscard]] StepReply merged() const;
  };

  // No repeat starts that would end after `deadline`.
  Schedule(const Plan& plan, const Strings& benchmarks, double deadline);

  // Empty when all is done. It stays the same until it is recorded.
  [[nodiscard]] const std::optional<Step>& step() const { return step_; }
  void record(StepReply reply, double seconds);

  [[nodiscard]] bool has_begun() const { return !entries_.front().replies.empty(); }
  [[nodiscard]] int64_t steps_done() const;
  [[nodiscard]] int64_t steps_planned() const;
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  // Goes on to the problems, and names the benchmarks that never ran.
  Strings end_rounds();

 private:
  [[nodiscard]] bool is_due(const Entry& entry) const;
  void choose_step(bool starts_round);
  void choose_problem();

  std::vector<Entry> entries_;
  double seconds_each_;
  double deadline_;
  int round_ = 0;
  size_t position_ = 0;
  std::optional<Step> step_;
};

}  // namespace rigfit
