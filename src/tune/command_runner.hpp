#pragma once

#include <set>

#include "tune/command_line.hpp"
#include "tune/crowding.hpp"
#include "tune/default_gate.hpp"
#include "tune/energy.hpp"
#include "tune/journaled_runner.hpp"
#include "tune/metric_reader.hpp"
#include "tune/references.hpp"

namespace rigfit::tune {

// Runs a job's command, and holds it to the gates.
class CommandRunner final : public JournaledRunner {
 public:
  using Pinning = std::function<std::map<std::string, std::string>(const Value& config)>;

  CommandRunner(const RunnerSetup& common, References references, WorkerSetup supervisor, Pinning pinning,
                std::function<void(const std::string&)> warn);

  // For a journal that starts afresh. The first run of the baseline gives another.
  void forget_reference();
  void count_energy(EnergyCounter counter) { energy_ = std::move(counter); }
  [[nodiscard]] std::string unit() override { return figures_.unit(); }

 private:
  [[nodiscard]] std::string key_of(const Value& config) const override;
  Trial attempt(const Value& config, std::optional<double> best, bool is_reference) override;
  [[nodiscard]] Strings files_written(const Value& config) const override;

  [[nodiscard]] Invocation invocation_for(const Value& config, int port) const;
  Execution run_without_leftovers(const Value& config, Invocation& call);
  Execution execute_in_time(Invocation call) const;
  std::optional<Trial> get_ready(const Value& config);
  Trial run_once(const Value& config, std::optional<double> best, bool is_reference);
  void hold_to_gates(const CommandLine& line, const Execution& run) const;
  void ask_checker(const Value& config, int port, const Invocation& call, const Execution& run);
  [[nodiscard]] bool lacks_reference();
  void hold_to_default_gate(const Value& config, int port, const Execution& run);
  void compare_with_reference(const CommandLine& line, const Execution& run, bool is_reference);
  [[nodiscard]] std::string ending_of(const Execution& run) const;

  References references_;
  MetricReader figures_{job(), references_};
  std::set<std::string> warmed_;  // the keys of configurations
  WorkerSetup supervisor_;
  Pinning pinning_;
  Crowding crowding_;
  double last_crowding_ = 0;
  OutputFiles outputs_;
  std::optional<DefaultGate> default_gate_;
  bool has_sought_reference_ = false;
  std::optional<EnergyCounter> energy_;
};

// What every passing trial was held to, in words.
Strings describe_checks(const Job& job);

}  // namespace rigfit::tune
