#include "measure/profiler.hpp"

#include <algorithm>
#include <cmath>

#include "backends/compiler_folder.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "measure/assignment.hpp"
#include "measure/benchmarks.hpp"
#include "measure/gemm/race.hpp"
#include "measure/gemm/shares.hpp"
#include "measure/intervals.hpp"
#include "measure/schedule.hpp"
#include "model/recommend.hpp"
#include "probe/pinning.hpp"

namespace rigfit {
namespace {

// Of a device's budget. The rest is for probing and saving, and for a last sample that runs late.
constexpr double gemm_aim = 0.92;
constexpr double gemm_limit = 0.97;
constexpr double others_share = 0.4;  // the most that the other benchmarks take from a GEMM that was asked for by name
// Until when benchmarks are repeated.
constexpr double rounds_share = 0.86;
constexpr double rounds_share_before_gemm = 0.6;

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

class Profiler {
 public:
  Profiler(const Host& host, const ProfileRequest& request, const WorkerSetup& setup, const ShowProgress& progress)
      : request_(request),
        setup_(setup),
        progress_(progress),
        plan_(plan_profile(request, host)),
        profile_{.stamp = Stamp::now(), .host = host, .notes = plan_.notes} {
    for (const Target& target : plan_.targets) {
      const Strings names = plan_.benchmarks_for(target.backends.front());
      total_ += Schedule(plan_, names, 0).steps_planned() + std::ssize(plan_.problems);
    }
  }

  Profile run(const std::vector<FigureHistory>& history) {
    for (const Target& target : plan_.targets) {
      if (!profile_.interrupted) measure(target);
    }
    for (Skip& skip : profile_.skipped) {
      if (skip.cause == SkipCause::out_of_time && request_.shapes.empty())
        skip.reason += ", or ask for it with --shape";
    }
    finish_figures(profile_, history);
    profile_.recommendation = recommend(profile_);
    return std::move(profile_);
  }

 private:
  void measure(const Target& target) {
    const Device& device = *target.device;
    started_ = now_seconds();
    const Strings names = plan_.benchmarks_for(target.backends.front());
    for (const std::string& name : plan_.is_quick_set ? Strings{} : plan_.benchmarks) {
      if (!has(names, name))
        profile_.skipped.push_back(
            {Subject{device.id, Backend::cpu, name}, SkipCause::unsupported, "the CPU back end has no device queue"});
    }
    if (names.empty()) return;
    Assignment job{device, profile_.host.cpu(), target.backends.front(), plan_.seconds_each(names),
                   Scope{plan_.figures, !plan_.is_quick_set}};
    for (const std::string& name : gemm::yardsticks_for(plan_.problems)) add_once(job.scope.wanted, name);
    if (const auto failure = run_benchmarks(target, names, job)) return skip_problems(job, plan_.problems, *failure);
    if (!request_.full) {
      started_ = std::max(started_, now_seconds() - others_share * plan_.budget_seconds);
      first_figure_until_ = now_seconds() + request_.timeout_seconds;
    }
    job.problems = plan_.problems;
    job.most_seconds_per_problem = plan_.most_seconds_per_problem;
    job.scope.sweeps = false;
    while (!job.problems.empty() && !profile_.interrupted) run_gemm_worker(job);
  }

  // Returns the failure, if the device did not open.
  std::optional<StepFailure> run_benchmarks(const Target& target, const Strings& names, Assignment& job) {
    const double share = plan_.problems.empty() ? rounds_share
                         : request_.full        ? rounds_share_before_gemm
                                                : others_share;
    Schedule schedule(plan_, names, now_seconds() + seconds_until(share));
    const int64_t done_before = done_;
    std::optional<StepFailure> failure;
    for (size_t choice = 0; schedule.step() && !profile_.interrupted;) {
      const auto refusal = run_worker(job, schedule, done_before);
      if (!refusal) continue;
      // One device's figures all come through one back end.
      if (schedule.has_begun() || ++choice == target.backends.size()) {
        failure = StepFailure{SkipCause::did_not_open, "cannot open the device: " + *refusal};
        break;
      }
      profile_.notes.push_back(formatted("{} falls back from {} to {}: {}", job.device.name, name_of(job.backend),
                                         name_of(target.backends[choice]), *refusal));
      job.backend = target.backends[choice];
    }
    for (const Schedule::Entry& entry : schedule.entries())
      keep(job, entry.benchmark, entry.answers.empty() ? Answer{.failure = failure} : entry.merged());
    done_ = done_before + schedule.steps_planned();
    return failure;
  }

  [[nodiscard]] double seconds_until(double share_of_budget) const {
    return started_ + share_of_budget * plan_.budget_seconds - now_seconds();
  }

  [[nodiscard]] double seconds_for_gemm(double share_of_budget) const {
    return std::max(seconds_until(share_of_budget), first_figure_until_ - now_seconds());
  }

  void skip_problems(const Assignment& job, const std::vector<gemm::Problem>& problems, const StepFailure& failure) {
    for (const gemm::Problem& problem : problems)
      profile_.skipped.push_back(
          {Subject{job.device.id, job.backend, gemm::figure_name, problem.params(gemm::own_name)}, failure.cause,
           failure.reason});
    done_ += std::ssize(problems);
  }

  // Takes problems off the job until none is left or the worker is lost, which costs the one that it was on.
  void run_gemm_worker(Assignment& job) {
    job.problems_seconds = seconds_until(gemm_aim);
    job.first_figure_seconds = gemm_aim * (first_figure_until_ - now_seconds());
    if (seconds_for_gemm(gemm_aim) <= 0)
      return skip_problems(job, std::exchange(job.problems, {}), {SkipCause::out_of_time, gemm::out_of_time});
    const CompilerFolder folder(job.device, job.backend);
    Worker worker = start_worker(job, folder);
    const auto await_step = [&](const std::string& step, double seconds) {
      Answer answer = await(worker, job, step, std::min(seconds, std::max(0.0, seconds_for_gemm(gemm_limit))));
      if (answer.needs_restart && seconds_for_gemm(gemm_limit) <= 0)
        answer.failure = StepFailure{SkipCause::out_of_time, gemm::out_of_time};
      return answer;
    };
    const Answer opened = await_step("starting", request_.timeout_seconds);
    if (profile_.interrupted) return;
    if (opened.failure) return skip_problems(job, std::exchange(job.problems, {}), *opened.failure);
    while (!job.problems.empty()) {
      const gemm::Problem problem = job.problems.front();
      const Answer answer = await_step(formatted("gemm {} {}", problem.shape(), name_of(problem.dtype)),
                                       request_.timeout_seconds + plan_.most_seconds_per_problem +
                                           gemm::slowest_healthy_seconds(problem, job.yardsticks));
      if (profile_.interrupted) return;
      job.problems.erase(job.problems.begin());
      keep_gemm_rows(answer.findings);
      if (answer.failure) {
        skip_problems(job, {problem}, *answer.failure);
      } else {
        ++done_;
      }
      if (answer.needs_restart) return;
    }
  }

  void keep_gemm_rows(const Findings& findings) {
    if (!findings.measurements.empty()) first_figure_until_ = 0;
    profile_.measurements.insert(profile_.measurements.end(), findings.measurements.begin(),
                                 findings.measurements.end());
    // A missing library or type is told once, not for every shape.
    for (const Skip& skip : findings.skipped) {
      const auto is_same = [&](const Skip& earlier) { return earlier.subject == skip.subject; };
      if (std::none_of(profile_.skipped.begin(), profile_.skipped.end(), is_same)) profile_.skipped.push_back(skip);
    }
  }

  [[nodiscard]] Worker start_worker(const Assignment& job, const CompilerFolder& folder) const {
    Assignment sent = job;
    sent.scope.peers = peers_of(job);
    EnvironmentChanges mask = slice_mask(sent.device, job.backend);
    if (!mask.empty()) sent.scope.peers.clear();
    // Libraries get as many threads as our own kernels.
    if (job.backend == Backend::cpu && job.device.compute_units)
      mask["OMP_NUM_THREADS"] = std::to_string(*job.device.compute_units);
    // Idle threads of MKL and OpenBLAS spin for 0.1 to 0.2 s, which each turn of GEMM would have to wait out. About 5
    // ms still bridges any gap between two products.
    if (job.backend == Backend::cpu) mask.insert({{"KMP_BLOCKTIME", "5"}, {"OPENBLAS_THREAD_TIMEOUT", "24"}});
    Value request = encode(sent);
    request.set("task", "measure");
    return {setup_, request, folder.added_to(mask)};
  }

  // Runs steps until none is left or the worker is lost. Returns why the device did not open.
  std::optional<std::string> run_worker(const Assignment& job, Schedule& schedule, int64_t done_before) {
    const CompilerFolder folder(job.device, job.backend);
    Worker worker = start_worker(job, folder);
    const Answer opened = await(worker, job, "starting", patience_with(job, *schedule.step()));
    if (profile_.interrupted) return std::nullopt;
    if (opened.failure) return opened.failure->reason;
    profile_.sensors.try_emplace(job.device.id, opened.findings.sensors);
    while (const auto step = schedule.step()) {
      const double start = now_seconds();
      worker.send(encode(*step));
      const Answer answer = await(worker, job, step->benchmark, patience_with(job, *step));
      if (profile_.interrupted) break;
      schedule.record(answer, now_seconds() - start);
      done_ = done_before + schedule.steps_done();
      drop_late_yardsticks(job, schedule);
      if (answer.needs_restart) break;
    }
    return std::nullopt;
  }

  void drop_late_yardsticks(const Assignment& job, Schedule& schedule) {
    if (plan_.figures != Strings{gemm::figure_name} || !schedule.step() || seconds_until(others_share) > 0) return;
    profile_.notes.push_back(formatted("the budget left no time for {} on {}, so gemm's shares rest on fewer figures",
                                       join(schedule.stop(), ", "), job.device.name));
  }

  // Only those that are being measured: the user may have left a card out on purpose.
  [[nodiscard]] std::map<std::string, int64_t> peers_of(const Assignment& job) const {
    std::map<std::string, int64_t> peers;
    for (const Target& target : plan_.targets) {
      const Device& other = *target.device;
      if (other.id == job.device.id || !other.is_gpu() || other.partition_kind == "mig" ||
          !profile_.host.can_use(other, job.backend))
        continue;
      if (const auto index = other.apis.at(job.backend).index) peers[other.id] = *index;
    }
    return peers;
  }

  // Sampling time that the user asked for is not a hang.
  [[nodiscard]] double patience_with(const Assignment& job, const Step& step) const {
    const double weight = job.scope.sweeps ? benchmark_named(step.benchmark).weight : 1;
    return request_.timeout_seconds + std::floor(step.seconds_each * weight);
  }

  Answer await(Worker& worker, const Assignment& job, const std::string& step, double seconds) {
    if (progress_) progress_(done_, total_, formatted("{} ({}): {}", job.device.name, name_of(job.backend), step));
    const Worker::Reply reply = worker.next(seconds);
    if (reply.outcome == Worker::Outcome::cancelled) profile_.interrupted = true;
    if (reply.outcome == Worker::Outcome::message) return decoded<Answer>(reply.message);
    const SkipCause cause = reply.outcome == Worker::Outcome::timeout ? SkipCause::timeout : SkipCause::crashed;
    return {.failure = StepFailure{cause, reply.reason}, .needs_restart = true};
  }

  void keep(Assignment& job, const std::string& benchmark, const Answer& answer) {
    Strings told;
    const auto keep_rows = [&](const auto& rows, auto& kept) {
      for (const auto& row : rows) {
        add_once(told, row.subject.name);
        if (has(plan_.figures, row.subject.name)) kept.push_back(row);
      }
    };
    keep_rows(answer.findings.measurements, profile_.measurements);
    if (has(gemm::yardsticks_for(plan_.problems), benchmark)) {
      for (const Measurement& figure : answer.findings.measurements) job.yardsticks.push_back(figure);
    }
    keep_rows(answer.findings.skipped, profile_.skipped);
    if (!answer.failure) return;
    // A sweep that breaks off has figures and a skipped row of the same name.
    for (const std::string& name : benchmark_named(benchmark).figure_names()) {
      if (has(plan_.figures, name) && (name == benchmark || !has(told, name)))
        profile_.skipped.push_back(
            {Subject{job.device.id, job.backend, name}, answer.failure->cause, answer.failure->reason});
    }
  }

  const ProfileRequest& request_;
  const WorkerSetup& setup_;
  const ShowProgress& progress_;
  Plan plan_;
  Profile profile_;
  double started_ = 0;             // on the current device
  double first_figure_until_ = 0;  // until then, a GEMM without any figure outlasts the budget
  int64_t done_ = 0;
  int64_t total_ = 0;
};

}  // namespace

Profile run_profile(const Host& host, const ProfileRequest& request, const WorkerSetup& worker,
                    const ShowProgress& progress, const std::vector<FigureHistory>& history) {
  return Profiler(host, request, worker, progress).run(history);
}

}  // namespace rigfit
