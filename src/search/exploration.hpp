#pragma once

#include "search/search.hpp"
#include "search/tuner.hpp"

namespace rigfit::tune {

// The search as ask and tell, in configurations and trials. One task's tuner and a shared job both drive it.
class Exploration {
 public:
  Exploration(const Space& space, const TuneOptions& options);

  // Empty when the space is used up.
  std::optional<Value> ask();
  void tell(Trial trial);
  // Another task is running this. It counts as middling, so that the search looks elsewhere meanwhile.
  void tell_running(const Value& config);
  // A later run has shown something else than the first.
  void revise(size_t position, Trial trial);

  [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
  [[nodiscard]] std::optional<size_t> best() const { return best_; }  // a position among the trials
  [[nodiscard]] std::optional<int64_t> size() const;                  // with the baseline; empty if it is not known
  [[nodiscard]] std::vector<Value> upcoming(size_t count) const { return search_.upcoming(count); }
  [[nodiscard]] bool uses_prior() const { return search_.prior_trials_used() > 0; }

 private:
  const Space& space_;
  Goal goal_;
  int64_t outside_;  // 1 when the baseline is no point of the space, and so takes a trial of its own
  Search search_;
  std::vector<Trial> trials_;
  std::optional<size_t> best_;
  std::optional<std::pair<Value, Point>> asked_;  // spares `tell` the search for its point
};

// The position of the best that passed, if any did.
std::optional<size_t> best_of(const std::vector<Trial>& trials, Goal goal);

}  // namespace rigfit::tune
