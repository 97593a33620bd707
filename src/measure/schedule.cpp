#include "measure/schedule.hpp"

#include <algorithm>

#include "measure/benchmarks.hpp"
#include "measure/intervals.hpp"

namespace rigfit {
namespace {

constexpr int usual_rounds = 5;
constexpr int most_rounds = 9;                // from here on, the interval leaves out the two extremes
constexpr double least_round_seconds = 0.05;  // the kernel's counts cannot show other programs in less

bool is_asked_for(const Benchmark& benchmark, const Plan& plan) {
  const Strings names = benchmark.figure_names();
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) { return has(plan.figures, name); });
}

bool refutes(const Skip& skip, const Subject& subject) {
  return skip.cause == SkipCause::wrong_result && skip.subject.name == subject.name &&
         (skip.subject.params.members().empty() || skip.subject.params == subject.params);
}

template <class Row>
bool has_subject(const std::vector<Row>& rows, const Subject& subject) {
  return std::any_of(rows.begin(), rows.end(), [&](const Row& row) { return row.subject == subject; });
}

// None if a round found it wrong, or if most rounds did not see it.
std::optional<Measurement> figure_of(const Subject& subject, const std::vector<Answer>& answers) {
  std::vector<Measurement> rounds;
  for (const Answer& answer : answers) {
    const auto& [measurements, skipped, sensors] = answer.findings;
    if (std::any_of(skipped.begin(), skipped.end(), [&](const Skip& skip) { return refutes(skip, subject); }) &&
        !has_subject(measurements, subject))
      return std::nullopt;
    std::copy_if(measurements.begin(), measurements.end(), std::back_inserter(rounds),
                 [&](const Measurement& figure) { return figure.subject == subject; });
  }
  if (2 * rounds.size() <= answers.size()) return std::nullopt;
  return merge_rounds(std::move(rounds));
}

}  // namespace

Answer Schedule::Entry::merged() const {
  if (answers.empty()) return {};
  if (answers.size() == 1) return answers.front();
  if (answers.back().failure) return {.failure = answers.back().failure};
  Findings all;
  for (const Answer& answer : answers) {
    for (const Measurement& round : answer.findings.measurements) {
      if (has_subject(all.measurements, round.subject)) continue;
      if (auto figure = figure_of(round.subject, answers)) all.measurements.push_back(std::move(*figure));
    }
  }
  for (const Answer& answer : answers) {
    for (const Skip& skip : answer.findings.skipped) {
      if (!has_subject(all.measurements, skip.subject) && !has_subject(all.skipped, skip.subject))
        all.skipped.push_back(skip);
    }
  }
  return {.findings = std::move(all)};
}

Schedule::Schedule(const Plan& plan, const Strings& benchmarks, double deadline)
    : seconds_each_(plan.seconds_each(benchmarks)), deadline_(deadline) {
  const int rounds = static_cast<int>(std::clamp<double>(seconds_each_ / least_round_seconds + 1e-6, 1, usual_rounds));
  for (const std::string& name : benchmarks) {
    const Benchmark& benchmark = benchmark_named(name);
    entries_.push_back(
        {name, benchmark.kind != Benchmark::Kind::in_one_piece && is_asked_for(benchmark, plan) ? rounds : 1, {}});
  }
  choose_step(true);
}

void Schedule::record(Answer answer, double seconds) {
  Entry& entry = entries_[position_++];
  entry.answers.push_back(std::move(answer));
  entry.least_seconds = std::min(entry.least_seconds, seconds);
  choose_step(false);
}

bool Schedule::is_due(const Entry& entry) const {
  if (entry.answers.empty()) return true;
  const Answer& last = entry.answers.back();
  if (entry.rounds == 1 || last.failure || last.findings.measurements.empty() ||
      now_seconds() + entry.least_seconds > deadline_)
    return false;
  if (round_ < entry.rounds) return true;
  const std::vector<Measurement> figures = entry.merged().findings.measurements;
  return std::any_of(figures.begin(), figures.end(), is_unsettled);
}

void Schedule::choose_step(bool starts_round) {
  for (; round_ < most_rounds; ++round_, position_ = 0, starts_round = true) {
    for (; position_ < entries_.size(); ++position_) {
      const Entry& entry = entries_[position_];
      if (!is_due(entry)) continue;
      step_ = {entry.benchmark, seconds_each_ / entry.rounds, starts_round};
      return;
    }
  }
  step_.reset();
}

int64_t Schedule::steps_done() const {
  int64_t done = 0;
  for (const Entry& entry : entries_) done += std::min<int64_t>(entry.rounds, std::ssize(entry.answers));
  return done;
}

int64_t Schedule::steps_planned() const {
  int64_t planned = 0;
  for (const Entry& entry : entries_) planned += entry.rounds;
  return planned;
}

Strings Schedule::stop() {
  step_.reset();
  Strings unstarted;
  for (const Entry& entry : entries_) {
    if (entry.answers.empty()) unstarted.push_back(entry.benchmark);
  }
  return unstarted;
}

}  // namespace rigfit
