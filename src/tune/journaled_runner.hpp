#pragma once

#include <limits>

#include "model/secrets.hpp"
#include "search/tuner.hpp"
#include "tune/device_turns.hpp"
#include "tune/job.hpp"
#include "tune/journal.hpp"
#include "tune/journal_inputs.hpp"

namespace rigfit::tune {

struct RunnerSetup {
  const Job& job;
  Journal& journal;
  JournalInputs& inputs;
  DeviceTurns& turns;
  const Secrets& secrets;
  double deadline = std::numeric_limits<double>::infinity();  // on the clock of `now_seconds`
};

// Repeats a trial as its job asks, and runs nothing that the journal has.
class JournaledRunner : public Runner {
 public:
  explicit JournaledRunner(const RunnerSetup& setup) : job_(setup.job), journal_(setup.journal), setup_(setup) {}

  Trial run(const Value& config, std::optional<double> best) final;
  Trial rerun(const Value& config, const std::string& confirmation, int64_t ordinal) final;
  [[nodiscard]] bool has_rerun(const Value& config, const std::string& confirmation) const final;
  [[nodiscard]] std::vector<Trial> finished() const final;
  [[nodiscard]] virtual std::string unit() { return job_.unit; }  // of the figures

 protected:
  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Secrets& secrets() const { return setup_.secrets; }
  [[nodiscard]] double deadline() const { return setup_.deadline; }

 private:
  [[nodiscard]] virtual std::string key_of(const Value& config) const = 0;
  virtual Trial attempt(const Value& config, std::optional<double> best, bool is_first_of_baseline) = 0;
  [[nodiscard]] virtual Strings files_written(const Value& /*config*/) const { return {}; }

  Trial attempt_in_turn(const Value& config, std::optional<double> best, bool is_first_of_baseline);

  const Job& job_;
  Journal& journal_;
  RunnerSetup setup_;
};

}  // namespace rigfit::tune
