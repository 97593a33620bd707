#include "tune/kernel/runner.hpp"

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/fields.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "platform/processors.hpp"
#include "platform/system.hpp"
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

// A trial that a weaker gate judged has another key, and so is run again.
std::string KernelRunner::key_of(const Value& config) const {
  return short_digest("gate 3: " + canonical_json(config));
}

std::optional<Candidate> KernelRunner::candidate_of(const Value& config, std::string& fault) const try {
  return kernel_.candidate(config);
} catch (const UnknownSize&) {
  throw;
} catch (const InputError& error) {
  fault = error.cause();
  return std::nullopt;
}

Trial KernelRunner::attempt(const Value& config, std::optional<double> best, bool /*is_first_of_baseline*/) {
  const std::vector<Value> upcoming = std::exchange(upcoming_, {});
  std::string fault;
  auto candidate = candidate_of(config, fault);
  if (!candidate) return {.config = config, .status = TrialStatus::over_limit, .reason = fault};
  KernelOrder order{std::move(*candidate), false, best};
  order.tries_unusual_inputs = !tried_on_unusual_.contains(key_of(config));
  for (const Value& next : upcoming) {
    if (auto other = next != config ? candidate_of(next, fault) : std::nullopt)
      order.upcoming.push_back(std::move(other->source));
  }
  Trial trial;
  do {
    const auto failure = prepare_worker(order.candidate, config);
    trial = failure ? *failure : carry_out(order);
  } while (config == job().baseline && leave_out_last_inputs("the baseline", trial));
  if (trial.passed()) tried_on_unusual_.insert(key_of(config));
  trial.config = config;
  return trial;
}

void KernelRunner::start_worker() {
  EnvironmentChanges variables = slice_mask(setup_.device, setup_.backend);
  // Woken by a thread that has just checked an answer, PoCL's threads often share one CPU, which doubles the time.
  // This binds its thread n to CPU n, whatever the affinity mask.
  if (may_use_every_cpu()) variables["POCL_AFFINITY"] = environment_variable("POCL_AFFINITY").value_or("1");
  Value request = encode(setup_);
  request.set("task", "kernel");
  folder_.emplace(setup_.device, setup_.backend);
  worker_.emplace(worker_setup_, request, folder_->added_to(variables));
  if (const KernelReport opened = await(min_compile_seconds, "opening the device"); opened.trial)
    throw Error(Failure::machine, opened.trial->reason);
}

// Gives a trial if `next` had to stand in for the reference, and failed.
std::optional<Trial> KernelRunner::prepare_worker(const Candidate& next, const Value& config) {
  while (!worker_) {
    start_worker();
    if (!reference_ && kernel_.reference_origin == ReferenceOrigin::extra) needs_reference_ = false;
    if (!needs_reference_) break;
    const bool stands_in = !reference_;
    if (stands_in) reference_name_ = config_text(config);
    Trial trial = carry_out({.candidate = reference_.value_or(next), .is_reference = true, .left_out = left_out_});
    if (trial.status == TrialStatus::ok) {
      if (!stands_in) break;
      reference_ = next;
      warn_once(formatted("{} cannot be launched, so {} is the reference", kernel_.reference_name, reference_name_));
      break;
    }
    worker_.reset();
    if (leave_out_last_inputs(formatted("the reference ({})", reference_name_), trial)) continue;
    if (stands_in) return trial;
    const bool is_replaceable =
        kernel_.reference_origin == ReferenceOrigin::extra ||
        (kernel_.reference_origin == ReferenceOrigin::first && trial.status == TrialStatus::over_limit);
    if (!is_replaceable) {
      const char* what = trial.status == TrialStatus::compile_error ? "does not compile" : "failed";
      throw InputError(0, formatted("the reference ({}) {}: {}", reference_name_, what, trial.reason), job().file);
    }
    reference_.reset();
  }
  return std::nullopt;
}

// Inputs on which the reference or the baseline fails are outside the kernel's domain. Returns whether that is so.
bool KernelRunner::leave_out_last_inputs(const std::string& whose, const Trial& trial) {
  if (trial.status == TrialStatus::ok || !is_unusual(last_inputs_)) return false;
  Strings names;
  for (const InputKind kind : unusual_kinds) {
    // A kernel that takes its values for indices would stray even further on the others.
    const bool is_akin = leaves_range(kind) && leaves_range(last_inputs_) && !worker_;
    if (kind != last_inputs_ && !is_akin) continue;
    left_out_.push_back(kind);
    names.push_back(name_of(kind));
  }
  warn_once(
      formatted("{} fails {}. So no candidate is checked on {} inputs", whose, trial.reason, join(names, " or ")));
  worker_.reset();
  last_inputs_ = InputKind::ordinary;
  return true;
}

void KernelRunner::warn_once(const std::string& warning) {
  if (warn_ && !has(warned_, warning)) warn_(warned_.emplace_back(warning));
}

Trial KernelRunner::carry_out(const KernelOrder& order) {
  worker_->send(encode(order));
  KernelReport report = await(std::max(min_compile_seconds, job().timeout), "compiling");
  last_inputs_ = InputKind::ordinary;
  const double start = now_seconds();
  double patience = job().timeout;
  while (!report.trial) {
    // A reference may never end on inputs that it was not written for.
    if (order.is_reference && is_unusual(report.inputs) && !is_unusual(last_inputs_))
      patience = std::min(patience, 5 + 20 * (now_seconds() - start));
    last_inputs_ = report.inputs;
    report = await(patience, "running");
  }
  if (report.trial->status != TrialStatus::ok && is_unusual(last_inputs_))
    report.trial->reason = formatted("on {} inputs, {}", name_of(last_inputs_), report.trial->reason);
  if (report.needs_restart) worker_.reset();
  if (report.host_timed) warn_once("the device's timer is missing or wrong, so times include the cost of launching");
  if (report.was_busy)
    warn_once(
        "the machine is busy: other programs took the CPUs during a trial, so another configuration may be the fastest "
        "when it is idle");
  for (const std::string& warning : report.warnings)
    warn_once(formatted("the reference ({}) {}", reference_name_, warning));
  return *report.trial;
}

KernelReport KernelRunner::await(double seconds, const char* stage) {
  const Worker::Reply reply = worker_->next(std::min(seconds, deadline() - now_seconds()));
  if (reply.outcome == Worker::Outcome::cancelled) throw Cancelled();
  if (reply.outcome == Worker::Outcome::timeout && now_seconds() >= deadline()) throw OutOfTime();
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
