#include "measure/schedule.hpp"

#include <algorithm>

#include "measure/benchmarks.hpp"
#include "measure/gemm/shares.hpp"
#include "measure/intervals.hpp"

namespace rigfit {
namespace {

constexpr int usual_rounds = 5;             // the fewest of which a disturbed pair is a minority
constexpr int max_rounds_of_a_figure = 9;   // from here on, the interval leaves out the two extremes
constexpr double min_round_seconds = 0.05;  // the kernel's counts cannot show other programs in less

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
std::optional<Measurement> figure_of(const Subject& subject, const std::vector<StepReply>& replies) {
  std::vector<Measurement> rounds;
  for (const StepReply& reply : replies) {
    const auto& [measurements, skipped, sensors] = reply.findings;
    if (std::any_of(skipped.begin(), skipped.end(), [&](const Skip& skip) { return refutes(skip, subject); }) &&
        !has_subject(measurements, subject))
      return std::nullopt;
    std::copy_if(measurements.begin(), measurements.end(), std::back_inserter(rounds),
                 [&](const Measurement& figure) { return figure.subject == subject; });
  }
  if (2 * rounds.size() <= replies.size()) return std::nullopt;
  return merge_rounds(std::move(rounds));
}

}  // namespace

StepReply Schedule::Entry::merged() const {
  if (replies.empty()) return {};
  if (replies.size() == 1) return replies.front();
  if (replies.back().failure) return {.failure = replies.back().failure};
  Findings all;
  for (const StepReply& reply : replies) {
    for (const Measurement& round : reply.findings.measurements) {
      if (has_subject(all.measurements, round.subject)) continue;
      if (auto figure = figure_of(round.subject, replies)) all.measurements.push_back(std::move(*figure));
    }
  }
  for (const StepReply& reply : replies) {
    for (const Skip& skip : reply.findings.skipped) {
      if (!has_subject(all.measurements, skip.subject) && !has_subject(all.skipped, skip.subject))
        all.skipped.push_back(skip);
    }
  }
  return {.findings = std::move(all)};
}

Schedule::Schedule(const Plan& plan, const Strings& benchmarks, double deadline)
    : seconds_each_(plan.seconds_each(benchmarks)), deadline_(deadline) {
  const int rounds = static_cast<int>(std::clamp<double>(seconds_each_ / min_round_seconds + 1e-6, 1, usual_rounds));
  for (const std::string& name : benchmarks) {
    const Benchmark& benchmark = benchmark_named(name);
    entries_.push_back(
        {name, benchmark.kind != Benchmark::Kind::in_one_piece && is_asked_for(benchmark, plan) ? rounds : 1, {}});
  }
  for (const gemm::Problem& problem : plan.problems)
    entries_.push_back({.benchmark = gemm::figure_name, .problem = problem});
  choose_step(true);
}

void Schedule::record(StepReply reply, double seconds) {
  Entry& entry = entries_[position_++];
  entry.replies.push_back(std::move(reply));
  entry.min_seconds = std::min(entry.min_seconds, seconds);
  choose_step(false);
}

bool Schedule::is_due(const Entry& entry) const {
  if (entry.problem) return false;
  if (entry.replies.empty()) return true;
  const StepReply& last = entry.replies.back();
  if (entry.rounds == 1 || last.failure || last.findings.measurements.empty() ||
      now_seconds() + entry.min_seconds > deadline_)
    return false;
  if (round_ < entry.rounds) return true;
  const std::vector<Measurement> figures = entry.merged().findings.measurements;
  return std::any_of(figures.begin(), figures.end(), is_unsettled);
}

void Schedule::choose_step(bool starts_round) {
  for (; round_ < max_rounds_of_a_figure; ++round_, position_ = 0, starts_round = true) {
    for (; position_ < entries_.size(); ++position_) {
      const Entry& entry = entries_[position_];
      if (!is_due(entry)) continue;
      step_ = {entry.benchmark, seconds_each_ / entry.rounds, starts_round};
      return;
    }
  }
  choose_problem();
}

void Schedule::choose_problem() {
  const auto next = std::find_if(entries_.begin(), entries_.end(),
                                 [](const Entry& entry) { return entry.problem && entry.replies.empty(); });
  step_.reset();
  if (next == entries_.end()) return;
  position_ = static_cast<size_t>(next - entries_.begin());
  GemmStep product{.problem = *next->problem};
  for (auto later = next + 1; later != entries_.end(); ++later) product.later.push_back(*later->problem);
  const Strings needed = gemm::roofline_benchmarks({product.problem});
  for (const Entry& entry : entries_) {
    if (!has(needed, entry.benchmark)) continue;
    StepReply merged = entry.merged();
    for (Measurement& figure : merged.findings.measurements) product.roofline.push_back(std::move(figure));
  }
  step_ = Step{next->benchmark, seconds_each_, true, std::move(product)};
}

int64_t Schedule::steps_done() const {
  int64_t done = 0;
  for (const Entry& entry : entries_) done += std::min<int64_t>(entry.rounds, std::ssize(entry.replies));
  return done;
}

int64_t Schedule::steps_planned() const {
  int64_t planned = 0;
  for (const Entry& entry : entries_) planned += entry.rounds;
  return planned;
}

Strings Schedule::end_rounds() {
  round_ = max_rounds_of_a_figure;
  choose_problem();
  Strings unstarted;
  for (const Entry& entry : entries_) {
    if (!entry.problem && entry.replies.empty()) unstarted.push_back(entry.benchmark);
  }
  return unstarted;
}

}  // namespace rigfit
