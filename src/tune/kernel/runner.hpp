#pragma once

#include <set>

#include "backends/compiler_folder.hpp"
#include "tune/journaled_runner.hpp"
#include "tune/kernel/section.hpp"

namespace rigfit::tune {

// Runs a kernel job's candidates in one worker, and starts another when that one crashes or hangs.
class KernelRunner final : public JournaledRunner {
 public:
  KernelRunner(const RunnerSetup& common, WorkerSetup worker, KernelSetup setup,
               std::function<void(const std::string&)> warn);

  void expect(const std::vector<Value>& configs) override { upcoming_ = configs; }

 private:
  [[nodiscard]] std::string key_of(const Value& config) const override;
  Trial attempt(const Value& config, std::optional<double> best, bool is_first_of_baseline) override;
  std::optional<Candidate> candidate_of(const Value& config, std::string& fault) const;
  void start_worker();
  std::optional<Trial> prepare_worker(const Candidate& next, const Value& config);
  bool leave_out_last_inputs(const std::string& whose, const Trial& trial);
  Trial carry_out(const KernelOrder& order);
  KernelReport await(double seconds, const char* stage);
  void warn_once(const std::string& warning);

  const KernelSection& kernel_;
  WorkerSetup worker_setup_;
  KernelSetup setup_;
  std::function<void(const std::string&)> warn_;
  Strings warned_;
  std::optional<CompilerFolder> folder_;  // outlives its worker
  std::optional<Worker> worker_;
  std::vector<Value> upcoming_;
  std::optional<Candidate> reference_ = kernel_.reference;
  std::string reference_name_ = kernel_.reference_name;
  bool needs_reference_ = kernel_.reference_origin != ReferenceOrigin::none;
  InputKind last_inputs_ = InputKind::ordinary;  // that the worker announced
  std::vector<InputKind> left_out_;
  std::set<std::string> tried_on_unusual_;  // the keys of configurations that passed
};

}  // namespace rigfit::tune
