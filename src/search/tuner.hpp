#pragma once

#include <functional>
#include <limits>

#include "base/cancelled.hpp"
#include "model/tuning.hpp"
#include "search/space.hpp"

namespace rigfit::tune {

// A runner throws this rather than start or finish a run after the tuning's deadline.
struct OutOfTime : std::exception {};

class Runner {
 public:
  virtual ~Runner() = default;

  // `best` is the best value so far, by which a hopeless run can be cut short.
  virtual Trial run(const Value& config, std::optional<double> best) = 0;
  // The same configuration again. `ordinal` counts these within one `confirmation`, which names the field of finalists.
  virtual Trial rerun(const Value& config, const std::string& /*confirmation*/, int64_t /*ordinal*/) {
    return run(config, std::nullopt);
  }
  // Whether an earlier run of this job got as far as that rerun.
  [[nodiscard]] virtual bool has_rerun(const Value& /*config*/, const std::string& /*confirmation*/) const {
    return false;
  }
  // A hint: these will probably be run next.
  virtual void expect(const std::vector<Value>& /*configs*/) {}
  // The trials of an earlier run of this job.
  [[nodiscard]] virtual std::vector<Trial> finished() const { return {}; }
};

struct Progress {
  int64_t done;
  int64_t total;
  const Trial* best;
  std::optional<double> seconds_left;
  bool confirming;
};

struct TuneOptions {
  Goal goal = Goal::min;
  int64_t budget = 100;
  int64_t seed = 0;
  double margin = 0.02;
  bool is_noisy = true;  // false for recorded figures, which running again cannot improve
  std::optional<Value> baseline;
  std::optional<Value> first;  // a configuration of the space to start with
  std::optional<Tuning> prior;
  std::optional<double> search_seconds;                       // after which no new configuration is tried
  double deadline = std::numeric_limits<double>::infinity();  // of the finals too; on the clock of `now_seconds`
  bool may_start_cold = false;  // a configuration's first run may be slow, for a cache or a JIT
  std::function<void(const Progress&)> progress;
  std::function<void(const std::string&)> warn;
};

void require_sound_baseline(const Trial& trial);  // throws InputError

// Fills the verdict, the trials and what goes with them. Throws InputError when the baseline does not pass.
Tuning run_tuning(const Space& space, Runner& runner, const TuneOptions& options);

}  // namespace rigfit::tune
