#include "scorecard.hpp"

#include <algorithm>
#include <iostream>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"

namespace rigfit {

// Each line is flushed, so that a run that is stopped still shows how far it came.
void Scorecard::judge(const std::string& target, const std::string& evidence, bool met) {
  std::cout << formatted("{}: {}: {}\n", met ? "met" : "FAILED", target, evidence) << std::flush;
  if (!met) has_failure_ = true;
}

void Scorecard::not_checked(const std::string& target, const std::string& reason) {
  std::cout << formatted("NOT CHECKED: {}: {}\n", target, reason) << std::flush;
  has_gap_ = true;
}

void Scorecard::attempt(const std::string& target, const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    if (error.failure() == Failure::absent || error.failure() == Failure::unsupported) {
      not_checked(target, error.what());
    } else {
      judge(target, error.what(), false);
    }
  }
}

void Scorecard::vet(const Findings& findings) {
  const auto row_of = [](const Subject& subject) { return subject.name + " " + json_line(subject.params); };
  for (const Skip& skip : findings.skipped) {
    if (skip.cause == SkipCause::wrong_result) judge(row_of(skip.subject), skip.reason, false);
  }
  for (const Measurement& figure : findings.measurements) {
    if (has(figure.flags, flag::above_ceiling)) judge(row_of(figure.subject), "the figure is above its ceiling", false);
  }
}

int Scorecard::exit_status() const {
  if (has_failure_) return failed_status;
  return has_gap_ ? incomplete_status : 0;
}

Findings Card::findings_of(const std::string& benchmark) const {
  Findings findings;
  run_benchmark(benchmark_named(benchmark), bench, backend, findings);
  score.vet(findings);
  return findings;
}

Measurement Card::best_figure(const std::string& benchmark, const Value::Object& params) const {
  const Findings findings = findings_of(benchmark);
  std::optional<Measurement> best;
  for (const Measurement& figure : findings.measurements) {
    const bool fits = std::all_of(params.begin(), params.end(), [&](const auto& param) {
      return figure.subject.params.at(param.key) == param.value;
    });
    if (fits && (!best || figure.value > best->value)) best = figure;
  }
  if (best) return *best;
  throw Error(Failure::unsupported, findings.skipped.empty() ? "no such figure" : findings.skipped.front().reason);
}

}  // namespace rigfit
