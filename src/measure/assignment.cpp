#include "measure/assignment.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "measure/benchmarks.hpp"
#include "measure/gemm/race.hpp"
#include "measure/gemm/shares.hpp"
#include "telemetry/telemetry.hpp"

namespace rigfit {
namespace {

template <class Step>
Answer attempt(Step step) {
  Answer answer;
  try {
    step(answer.findings);
  } catch (const Error& error) {
    answer.failure = StepFailure{cause_of(error), error.what()};
    answer.needs_restart = error.failure() != Failure::unsupported;
  } catch (const std::bad_alloc&) {
    answer.failure = StepFailure{SkipCause::out_of_memory, "out of host memory"};
    answer.needs_restart = true;
  }
  return answer;
}

void serve_steps(Backend backend, Bench& bench, const SendMessage& send, const ReceiveMessage& receive) {
  while (const auto message = receive()) {
    const auto step = decoded<Step>(*message);
    const Answer answer = attempt([&](Findings& findings) {
      if (step.starts_round) bench.claim_memory();
      bench.plan.budget_seconds = step.seconds_each;
      run_benchmark(benchmark_named(step.benchmark), bench, backend, findings);
    });
    send(encode(answer));
    if (answer.needs_restart) return;
  }
}

// Clocks drift, above all on a shared host. A peak that a product has just beaten is measured again.
void add_shares(Assignment& job, Bench& bench, double deadline, std::vector<Measurement>& figures) {
  for (Measurement& figure : figures) gemm::add_shares(figure, job.yardsticks);
  const auto beats_peak = std::find_if(figures.begin(), figures.end(), [](const Measurement& figure) {
    const Value* share = figure.details.find("share_of_peak");
    return share != nullptr && share->number() > 1;
  });
  if (beats_peak == figures.end()) return;
  const Benchmark& peak = benchmark_named(beats_peak->details.at("peak_of").text());
  if (deadline - now_seconds() < 2 * peak.weight * job.seconds_each) return;
  Findings again;
  run_benchmark(peak, bench, job.backend, again);
  job.yardsticks.insert(job.yardsticks.end(), again.measurements.begin(), again.measurements.end());
  for (Measurement& figure : figures) gemm::add_shares(figure, job.yardsticks);
}

void serve_problems(Assignment& job, Bench& bench, double start, const SendMessage& send) {
  constexpr Benchmark benchmark{gemm::figure_name, "tuned-in-turns/1"};
  constexpr double least_seconds = 1;  // below this, fewer shapes are worth more than worse figures
  const double deadline = start + job.problems_seconds;
  std::optional<gemm::Lineup> lineup;
  for (auto problem = job.problems.begin(); problem != job.problems.end(); ++problem) {
    const Answer answer = attempt([&](Findings& findings) {
      if (!lineup) lineup = gemm::lineup_of(job.backend, bench.executor, job.device);
      const auto sharers =
          std::count_if(problem + 1, job.problems.end(), [&](const auto& later) { return lineup->takes(later); });
      const double left = std::max(0.0, deadline - now_seconds());
      const double most = std::max(left, start + job.first_figure_seconds - now_seconds());
      const double share = std::max(least_seconds, left / static_cast<double>(sharers + 1));
      run_benchmark(benchmark, bench, job.backend, findings, [&] {
        gemm::race(bench, *lineup, *problem, {std::min({share, job.most_seconds_per_problem, 0.9 * left}), most});
      });
      add_shares(job, bench, deadline, findings.measurements);
    });
    if (!answer.findings.measurements.empty()) job.first_figure_seconds = 0;
    send(encode(answer));
    if (answer.needs_restart) return;
  }
}

}  // namespace

void describe(Fields& fields, Scope& scope) {
  fields.required("wanted", scope.wanted);
  fields.required("sweeps", scope.sweeps);
  fields.required("peers", scope.peers);
}

void describe(Fields& fields, Assignment& assignment) {
  fields.required("device", assignment.device);
  fields.required("cpu", assignment.cpu);
  fields.required("backend", assignment.backend);
  fields.required("seconds_each", assignment.seconds_each);
  fields.required("scope", assignment.scope);
  fields.optional("problems", assignment.problems);
  fields.optional("yardsticks", assignment.yardsticks);
  fields.defaulted("problems_seconds", assignment.problems_seconds);
  fields.defaulted("most_seconds_per_problem", assignment.most_seconds_per_problem);
  fields.defaulted("first_figure_seconds", assignment.first_figure_seconds);
}

void describe(Fields& fields, Step& step) {
  fields.required("benchmark", step.benchmark);
  fields.required("seconds_each", step.seconds_each);
  fields.required("starts_round", step.starts_round);
}

void describe(Fields& fields, StepFailure& failure) {
  fields.required("cause", failure.cause);
  fields.required("reason", failure.reason);
}

void describe(Fields& fields, Answer& answer) {
  fields.optional("measurements", answer.findings.measurements);
  fields.optional("skipped", answer.findings.skipped);
  fields.optional("sensors", answer.findings.sensors);
  fields.optional("failure", answer.failure);
  fields.defaulted("needs_restart", answer.needs_restart);
}

void serve_measure(const Value& request, const SendMessage& send, const ReceiveMessage& receive) {
  auto job = decoded<Assignment>(request);
  const double start = now_seconds();
  std::unique_ptr<Executor> executor;
  std::unique_ptr<Bench> bench;
  send(encode(attempt([&](Findings& findings) {
    const DeviceApi& api = job.device.apis[job.backend];
    executor = open_executor(job.backend, api.index.value_or(0), api.driver);
    SamplingPlan plan{.budget_seconds = job.seconds_each};
    plan.sample_seconds = std::clamp(job.seconds_each / 12, 1e-3, plan.sample_seconds);
    bench = std::make_unique<Bench>(*executor, job.device, job.cpu, plan);
    bench->scope = job.scope;
    bench->look_for_other_users(std::min(1.2, 5 * job.seconds_each));
    findings.sensors = bench->telemetry->sensors(job.scope.sweeps ? std::min(0.8, 4 * job.seconds_each) : 0);
  })));
  if (!bench) return;
  job.problems.empty() ? serve_steps(job.backend, *bench, send, receive) : serve_problems(job, *bench, start, send);
}

}  // namespace rigfit
