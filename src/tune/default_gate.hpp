#pragma once

#include "model/secrets.hpp"
#include "tune/execution.hpp"
#include "tune/job.hpp"
#include "tune/references.hpp"
#include "tune/repeating_output.hpp"

namespace rigfit::tune {

// Holds the trials of a timed job that names no gate to the output of its baseline. Without a baseline, the first
// configuration that ends well stands in for it.
class DefaultGate {
 public:
  DefaultGate(const Job& job, References& references, const Secrets& secrets);

  [[nodiscard]] bool has_reference() const { return !runs_.empty(); }
  void forget_reference();

  // What is wrong with a run that ended well, in words. The baseline's output is learned as it is needed: when a
  // candidate differs, `run_again` is asked for one more run of it.
  std::optional<std::string> judge(const Value& config, int port, const Execution& run,
                                   const std::function<Execution(const Value& config, int port)>& run_again);

 private:
  struct Run {
    Value config;
    bool of_errors = false;
    Printed printed;
  };

  [[nodiscard]] Run noted(const Value& config, int port, const Execution& run) const;
  [[nodiscard]] std::optional<std::string> difference_of(const Run& run) const;
  void learn(Run run);

  const Job& job_;
  References& references_;
  const Secrets& secrets_;
  std::vector<Run> runs_;  // of the baseline, each of which shows something new to vary
  bool has_seen_repeat_ = false;
};

// Without a baseline, a configuration that printed something else and took longer may be the one that did the work.
// Then nothing wins.
void doubt_winner_without_baseline(Tuning& tuning);

}  // namespace rigfit::tune
