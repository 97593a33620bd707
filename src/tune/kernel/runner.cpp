#include "tune/kernel/runner.hpp"

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/fields.hpp"
#include "base/json.hpp"
#include "probe/pinning.hpp"

namespace rigfit::tune {
namespace {

constexpr double min_compile_seconds = 120;

}  // namespace

KernelRunner::KernelRunner(const RunnerSetup& common, WorkerSetup worker, KernelSetup setup,
                           std::function<void(const std::string&)> warn)
    : JournaledRunner(common),
      kernel_(*common.job.kernel),
      worker_setup_(std::move(worker)),
      setup_(std::move(setup)),
      warn_(std::move(warn)) {}

std::string KernelRunner::key_of(const Value& config) const { return short_digest(canonical_json(config)); }

Trial KernelRunner::attempt(const Value& config, std::optional<double> best, bool /*is_first_of_baseline*/) {
  KernelOrder order{kernel_.candidate(config), false, best};
  for (const Value& next : std::exchange(upcoming_, {})) {
    if (next != config) order.upcoming.push_back(kernel_.candidate(next).source);
  }
  if (!worker_) start_worker();
  Trial trial = carry_out(order);
  trial.config = config;
  return trial;
}

void KernelRunner::start_worker() {
  KernelSetup setup = setup_;
  const EnvironmentChanges mask = slice_mask(setup.device, setup.backend);
  Value request = encode(setup);
  request.set("task", "kernel");
  folder_.emplace(setup.device, setup.backend);
  worker_.emplace(worker_setup_, request, folder_->added_to(mask));
  if (const KernelReport opened = await(min_compile_seconds, "opening the device"); opened.trial)
    throw Error(Failure::machine, opened.trial->reason);
  if (!kernel_.reference) return;
  const Trial trial = carry_out({*kernel_.reference, true});
  if (trial.status == TrialStatus::ok) return;
  worker_.reset();
  const char* what = trial.status == TrialStatus::compile_error ? "does not compile" : "failed";
  throw InputError(0, formatted("the reference ({}) {}: {}", kernel_.reference_name, what, trial.reason), job().file);
}

void KernelRunner::warn_once(const std::string& warning) {
  if (warn_ && !has(warned_, warning)) warn_(warned_.emplace_back(warning));
}

Trial KernelRunner::carry_out(const KernelOrder& order) {
  worker_->send(encode(order));
  KernelReport report = await(std::max(min_compile_seconds, job().timeout), "compiling");
  if (!report.trial) report = await(job().timeout, "running");
  if (report.needs_restart) worker_.reset();
  if (report.host_timed) warn_once("the device's timer is missing or wrong, so times include the cost of launching");
  if (report.was_busy)
    warn_once(
        "the machine is busy: other programs took the CPUs during a trial, so another configuration may be the fastest "
        "when it is idle");
  for (const std::string& warning : report.warnings)
    warn_once(formatted("the reference ({}) {}", kernel_.reference_name, warning));
  return *report.trial;
}

KernelReport KernelRunner::await(double seconds, const char* stage) {
  const Worker::Reply reply = worker_->next(seconds);
  if (reply.outcome == Worker::Outcome::cancelled) throw Cancelled();
  if (reply.outcome != Worker::Outcome::message) {
    const TrialStatus status = reply.outcome == Worker::Outcome::timeout ? TrialStatus::timeout : TrialStatus::crashed;
    return {.trial = Trial{.status = status, .reason = formatted("while {}, it {}", stage, reply.reason)},
            .needs_restart = true};
  }
  auto report = decoded<KernelReport>(reply.message);
  if (!report.machine_failure.empty()) throw Error(Failure::machine, report.machine_failure);
  if (!report.bad_input.empty())
    throw InputError(job().document.at("kernel").at("arguments").line(), report.bad_input, job().file);
  return report;
}

}  // namespace rigfit::tune
