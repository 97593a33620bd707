// Devices are measured one after another, each by a worker process that is sent one step at a time. A schedule chooses
// the steps and a budget gives them their time. A worker that hangs or crashes costs the step that it was on, and a new
// one takes the next. At the end each benchmark's rounds are merged into one figure, whose interval earlier runs widen.

#include "measure/profiler.hpp"

#include <algorithm>
#include <cmath>

#include "backends/compiler_folder.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "measure/benchmarks.hpp"
#include "measure/gemm/benchmark.hpp"
#include "measure/gemm/shares.hpp"
#include "measure/intervals.hpp"
#include "measure/schedule.hpp"
#include "measure/worker.hpp"
#include "model/recommend.hpp"
#include "probe/pinning.hpp"

namespace rigfit {
namespace {

// One of the two is wrong, so it is no result.
void withhold_figures_above_ceilings(Profile& profile) {
  const auto is_above = [](const Measurement& figure) { return has(figure.flags, flag::above_ceiling); };
  for (const Measurement& figure : profile.measurements) {
    if (!is_above(figure)) continue;
    profile.skipped.push_back(
        {figure.subject, SkipCause::above_ceiling,
         formatted("above its ceiling: it read {}, and the hardware should reach at most {}",
                   show_quantity(figure.value, figure.unit), show_quantity(figure.ceiling.value_or(0), figure.unit))});
  }
  std::erase_if(profile.measurements, is_above);
}

void finish_figures(Profile& profile, const std::vector<FigureHistory>& histories) {
  withhold_figures_above_ceilings(profile);
  for (Measurement& figure : profile.measurements) {
    const auto history = std::find_if(histories.begin(), histories.end(),
                                      [&](const FigureHistory& known) { return is_history_of(known, figure); });
    const std::vector<double> earlier = history != histories.end() ? history->values : std::vector<double>();
    finish_interval(figure, earlier);
    if (figure.subject.name.starts_with("compute.") && !profile.host.find(figure.subject.device)->is_gpu() &&
        profile.host.cpu().has_feature("hypervisor"))
      hold_against_usual_peak(figure, earlier);
  }
}

using ShowStep = std::function<void(int64_t steps_done, const std::string& doing)>;

// The measuring of one target.
class DeviceRun {
 public:
  DeviceRun(const Plan& plan, const Target& target, const ProfileRequest& request, const WorkerSetup& setup,
            ShowStep show, Profile& profile)
      : plan_(plan),
        target_(target),
        request_(request),
        setup_(setup),
        show_(std::move(show)),
        profile_(profile),
        benchmarks_(plan.benchmarks_for(backend_)),
        budget_(plan, request.timeout_seconds),
        schedule_(plan, benchmarks_, budget_.rounds_deadline()) {}

  void run() {
    if (!plan_.is_quick_set) skip_benchmarks_of_the_queue();
    const std::optional<StepFailure> failure = run_steps();
    for (const Schedule::Entry& entry : schedule_.entries()) {
      const StepReply reply = entry.replies.empty() ? StepReply{.failure = failure} : entry.merged();
      if (entry.problem) {
        keep_problem(*entry.problem, reply);
      } else {
        keep_benchmark(entry.benchmark, reply);
      }
    }
  }

 private:
  void skip(const std::string& name, const StepFailure& why, const Value& params = Value::Object{}) {
    profile_.skipped.push_back({Subject{device_.id, backend_, name, params}, why.cause, why.reason});
  }

  void skip_benchmarks_of_the_queue() {
    for (const std::string& name : plan_.benchmarks) {
      if (!has(benchmarks_, name)) skip(name, {SkipCause::unsupported, "the CPU back end has no device queue"});
    }
  }

  // Returns the failure, if the device did not open.
  std::optional<StepFailure> run_steps() {
    for (size_t choice = 0; next_step();) {
      const auto refusal = run_worker();
      if (!refusal) continue;
      // One device's figures all come through one back end.
      if (schedule_.has_begun() || ++choice == target_.backends.size())
        return StepFailure{SkipCause::did_not_open, "cannot open the device: " + *refusal};
      profile_.notes.push_back(formatted("{} falls back from {} to {}: {}", device_.name, name_of(backend_),
                                         name_of(target_.backends[choice]), *refusal));
      backend_ = target_.backends[choice];
    }
    return std::nullopt;
  }

  // Passes over what the budget no longer allows.
  std::optional<Step> next_step() {
    if (profile_.interrupted) return std::nullopt;
    if (schedule_.step() && !schedule_.step()->product) drop_late_roofline();
    std::optional<Step> step = schedule_.step();
    if (!step || !step->product) return step;
    if (!std::exchange(has_started_gemm_, true)) budget_.start_gemm();
    while (step && !budget_.may_start_problem()) {
      schedule_.record({.failure = StepFailure{SkipCause::out_of_time, gemm::out_of_time}}, 0);
      step = schedule_.step();
    }
    if (step) step->product->time = budget_.gemm_time();
    return step;
  }

  void drop_late_roofline() {
    if (plan_.figures != Strings{gemm::figure_name} || !schedule_.has_begun() || !budget_.is_gemm_due()) return;
    profile_.notes.push_back(formatted("the budget left no time for {} on {}, so gemm's shares rest on fewer figures",
                                       join(schedule_.end_rounds(), ", "), device_.name));
  }

  // Runs steps until none is left or the worker is lost. Returns why the device did not open.
  std::optional<std::string> run_worker() {
    const CompilerFolder folder(device_, backend_);
    Worker worker = start_worker(folder);
    const StepReply opened = await(worker, "starting", patience_with(*schedule_.step()));
    if (profile_.interrupted) return std::nullopt;
    if (opened.failure && opened.failure->cause == SkipCause::out_of_time) return std::nullopt;
    if (opened.failure) return opened.failure->reason;
    profile_.sensors.try_emplace(device_.id, opened.findings.sensors);
    while (const auto step = next_step()) {
      const double start = now_seconds();
      worker.send(encode(*step));
      const StepReply reply = await(worker, label_of(*step), patience_with(*step));
      if (profile_.interrupted) break;
      if (step->product && !reply.findings.measurements.empty()) budget_.note_gemm_figure();
      schedule_.record(reply, now_seconds() - start);
      if (reply.needs_restart) break;
    }
    return std::nullopt;
  }

  [[nodiscard]] Worker start_worker(const CompilerFolder& folder) const {
    WorkerRequest sent{device_, profile_.host.cpu(), backend_, plan_.seconds_each(benchmarks_),
                       Scope{plan_.figures, !plan_.is_quick_set, peers()}};
    for (const std::string& name : gemm::roofline_benchmarks(plan_.problems)) add_once(sent.scope.wanted, name);
    sent.times_sensors = !plan_.is_quick_set && !profile_.sensors.contains(device_.id);
    EnvironmentChanges mask = slice_mask(sent.device, backend_);
    if (!mask.empty()) sent.scope.peers.clear();
    // Libraries get as many threads as our own kernels.
    if (sent.backend == Backend::cpu && sent.device.compute_units)
      mask["OMP_NUM_THREADS"] = std::to_string(*sent.device.compute_units);
    // Idle threads of MKL and OpenBLAS spin for 0.1 to 0.2 s, which each turn of GEMM would have to wait out. About 5
    // ms still bridges any gap between two products.
    if (sent.backend == Backend::cpu) mask.insert({{"KMP_BLOCKTIME", "5"}, {"OPENBLAS_THREAD_TIMEOUT", "24"}});
    Value request = encode(sent);
    request.set("task", "measure");
    return {setup_, request, folder.added_to(mask)};
  }

  // Only those that are being measured: the user may have left a card out on purpose.
  [[nodiscard]] std::map<std::string, int64_t> peers() const {
    std::map<std::string, int64_t> found;
    for (const Target& target : plan_.targets) {
      const Device& other = *target.device;
      if (other.id == device_.id || !other.is_gpu() || other.partition_kind == "mig" ||
          !profile_.host.can_use(other, backend_))
        continue;
      if (const auto index = other.apis.at(backend_).index) found[other.id] = *index;
    }
    return found;
  }

  static std::string label_of(const Step& step) {
    if (!step.product) return step.benchmark;
    return formatted("{} {} {}", step.benchmark, step.product->problem.shape(), name_of(step.product->problem.dtype));
  }

  // Sampling time that the user asked for is not a hang.
  [[nodiscard]] double patience_with(const Step& step) const {
    if (step.product) {
      const double seconds = request_.timeout_seconds + plan_.max_seconds_per_problem +
                             gemm::slowest_healthy_seconds(step.product->problem, step.product->roofline);
      return std::min(seconds, budget_.seconds_until_cutoff());
    }
    const double weight = plan_.is_quick_set ? 1 : benchmark_named(step.benchmark).weight;
    return request_.timeout_seconds + std::floor(step.seconds_each * weight);
  }

  StepReply await(Worker& worker, const std::string& doing, double seconds) {
    show_(schedule_.steps_done(), formatted("{} ({}): {}", device_.name, name_of(backend_), doing));
    const Worker::Reply reply = worker.next(seconds);
    if (reply.outcome == Worker::Outcome::message) return decoded<StepReply>(reply.message);
    if (reply.outcome == Worker::Outcome::cancelled) profile_.interrupted = true;
    StepFailure failure{SkipCause::crashed, reply.reason};
    if (reply.outcome == Worker::Outcome::timeout) {
      const bool was_cut_off = has_started_gemm_ && budget_.seconds_until_cutoff() <= 0;
      failure = was_cut_off ? StepFailure{SkipCause::out_of_time, gemm::out_of_time}
                            : StepFailure{SkipCause::timeout, reply.reason};
    }
    return {.failure = failure, .needs_restart = true};
  }

  void keep_benchmark(const std::string& benchmark, const StepReply& reply) {
    Strings reported;
    const auto keep_rows = [&](const auto& rows, auto& kept) {
      for (const auto& row : rows) {
        add_once(reported, row.subject.name);
        if (has(plan_.figures, row.subject.name)) kept.push_back(row);
      }
    };
    keep_rows(reply.findings.measurements, profile_.measurements);
    keep_rows(reply.findings.skipped, profile_.skipped);
    if (!reply.failure) return;
    // A sweep that breaks off has figures and a skipped row of the same name.
    for (const std::string& name : benchmark_named(benchmark).figure_names()) {
      if (has(plan_.figures, name) && (name == benchmark || !has(reported, name))) skip(name, *reply.failure);
    }
  }

  void keep_problem(const gemm::Problem& problem, const StepReply& reply) {
    const std::vector<Measurement>& figures = reply.findings.measurements;
    profile_.measurements.insert(profile_.measurements.end(), figures.begin(), figures.end());
    // A missing library or type is reported once, not for every shape.
    for (const Skip& row : reply.findings.skipped) {
      const auto is_same = [&](const Skip& earlier) { return earlier.subject == row.subject; };
      if (std::none_of(profile_.skipped.begin(), profile_.skipped.end(), is_same)) profile_.skipped.push_back(row);
    }
    if (reply.failure) skip(gemm::figure_name, *reply.failure, problem.params(gemm::own_name));
  }

  const Plan& plan_;
  const Target& target_;
  const ProfileRequest& request_;
  const WorkerSetup& setup_;
  ShowStep show_;
  Profile& profile_;
  const Device& device_ = *target_.device;
  Backend backend_ = target_.backends.front();
  Strings benchmarks_;
  DeviceBudget budget_;
  Schedule schedule_;
  bool has_started_gemm_ = false;
};

int64_t steps_planned(const Plan& plan, const Target& target) {
  return Schedule(plan, plan.benchmarks_for(target.backends.front()), 0).steps_planned();
}

}  // namespace

Profile run_profile(const Host& host, const ProfileRequest& request, const WorkerSetup& worker,
                    const ShowProgress& progress, const std::vector<FigureHistory>& history) {
  const Plan plan = plan_profile(request, host);
  Profile profile{.stamp = Stamp::now(), .host = host, .notes = plan.notes};
  int64_t total = 0;
  for (const Target& target : plan.targets) total += steps_planned(plan, target);
  int64_t done = 0;
  const ShowStep show = [&](int64_t steps_done, const std::string& doing) {
    if (progress) progress(done + steps_done, total, doing);
  };
  for (const Target& target : plan.targets) {
    if (profile.interrupted) break;
    DeviceRun(plan, target, request, worker, show, profile).run();
    done += steps_planned(plan, target);
  }
  for (Skip& skip : profile.skipped) {
    if (skip.cause == SkipCause::out_of_time && request.shapes.empty()) skip.reason += ", or ask for this shape";
  }
  finish_figures(profile, history);
  profile.recommendation = recommend(profile);
  return profile;
}

}  // namespace rigfit
