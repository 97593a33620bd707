#include "search/tuner.hpp"

#include <algorithm>
#include <cmath>

#include "base/digest.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "search/confirmation.hpp"
#include "search/exploration.hpp"

namespace rigfit::tune {
namespace {

class Tuner {
 public:
  Tuner(const Space& space, Runner& runner, const TuneOptions& options)
      : runner_(runner), options_(options), exploration_(space, options), space_(space) {
    if (options.prior && !exploration_.uses_prior() && options.warn)
      options.warn("none of the prior's configurations is in this space");
  }

  Tuning run() {
    try {
      explore();
      result_.exhaustive = exploration_.size() == std::ssize(trials_);
      if (options_.may_start_cold) rerun_cold_trials();
      while (!decide()) {
      }
    } catch (const OutOfTime&) {
      end_unconfirmed();
    } catch (const Cancelled&) {
      result_.interrupted = true;
      result_.verdict = exploration_.best() ? TuningVerdict::undecided : TuningVerdict::none_passed;
      result_.rationale = "it was interrupted, so nothing was confirmed or stored; run it again to go on";
      if (const auto leader = exploration_.best()) result_.best = trials_[*leader];
    }
    if (options_.baseline && !trials_.empty() && !result_.baseline) result_.baseline = trials_.front();
    result_.trials = trials_;
    return std::move(result_);
  }

 private:
  [[nodiscard]] const Trial* best() const {
    const auto position = exploration_.best();
    return position ? &trials_[*position] : nullptr;
  }

  void report(bool confirming) const {
    if (!options_.progress) return;
    const int64_t done = std::ssize(trials_);
    const int64_t total = std::max(done, std::min(options_.budget, exploration_.size().value_or(options_.budget)));
    double left = std::min(seconds_of_a_run() * static_cast<double>(total - done), seconds_left());
    if (options_.search_seconds) left = std::min(left, started_ + *options_.search_seconds - now_seconds());
    options_.progress(
        {done, total, best(), ran_ > 0 && !confirming ? std::optional(std::max(left, 0.0)) : std::nullopt, confirming});
  }

  [[nodiscard]] double seconds_left() const { return options_.deadline - now_seconds(); }
  [[nodiscard]] double seconds_of_a_run() const {
    return (now_seconds() - started_) / static_cast<double>(std::max<int64_t>(ran_ + reruns_, 1));
  }

  // Finals usually take 30 runs. With slow runs they get less, or nothing would be searched.
  [[nodiscard]] double seconds_for_finals() const {
    if (!options_.is_noisy || std::isinf(options_.deadline)) return 0;
    const double whole = std::max(options_.deadline - started_, 0.0);
    return std::clamp(30 * seconds_of_a_run(), 0.2 * whole, 0.6 * whole);
  }

  // The paired test needs 8 runs at least, and comes before any other rerun.
  [[nodiscard]] bool can_spare_a_rerun() const {
    return seconds_left() > (options_.baseline ? 11 : 2) * seconds_of_a_run();
  }

  void end_unconfirmed() {
    if (trials_.empty()) throw InputError(0, "the time ran out before the first trial had ended");
    const bool has_baseline = options_.baseline && trials_.front().passed();
    result_.verdict = best() != nullptr ? TuningVerdict::undecided : TuningVerdict::none_passed;
    result_.rationale = best() != nullptr ? "the time ran out before the best could be confirmed"
                                          : "the time ran out before any configuration passed";
    if (best() == nullptr) return;
    result_.best = has_baseline ? trials_.front() : *best();
    if (has_baseline && best() != &trials_.front()) result_.challenger = *best();
  }

  // A second run of the leader shows whether first runs are slow in this job, as under a JIT; if so, every trial gets
  // one. The job's very first run may be slow in any case, as it fills the system's caches.
  void rerun_cold_trials() {
    constexpr double cold_excess = 0.15;
    const auto leader = exploration_.best();
    if (!leader || trials_.size() < 2) return;
    // A search that had ended without this step, as in release 0.1, is not opened again.
    if (ran_ == 0 && !runner_.has_rerun(trials_[*leader].config, "warm")) return;
    const auto was_cold = [&](size_t position) {
      const Trial& first = trials_[position];
      if ((!first.passed() && !first.was_stopped_early) || !can_spare_a_rerun()) return false;
      report(true);
      ++reruns_;
      Trial again = runner_.rerun(first.config, "warm", 0);
      const double gain =
          first.passed() && again.passed() ? (*first.value - *again.value) * (options_.goal == Goal::min ? 1 : -1) : 0;
      const bool is_better = gain > cold_excess * std::abs(first.value.value_or(0));
      if (first.passed() && !again.passed()) again.reason = "on a later run, " + again.reason;
      if (is_better || !first.passed() || !again.passed()) exploration_.revise(position, std::move(again));
      return is_better;
    };
    const bool all_may_be_cold = was_cold(*leader);
    for (size_t i = 0; i < trials_.size(); ++i) {
      if (i != *leader && (all_may_be_cold || (i == 0 && !options_.baseline))) was_cold(i);
    }
  }

  void explore() {
    if (options_.baseline) {
      report(false);
      const Trial trial = runner_.run(*options_.baseline, std::nullopt);
      require_sound_baseline(trial);
      exploration_.tell(trial);
    }
    for (const Trial& earlier : runner_.finished()) {
      if (space_.point_of(earlier.config) && earlier.config != options_.baseline) exploration_.tell(earlier);
    }
    if (options_.first && trials_.empty()) {
      report(false);
      exploration_.tell(runner_.run(*options_.first, std::nullopt));
    }
    started_ = now_seconds();
    for (; std::ssize(trials_) < options_.budget; ++ran_) {
      if (options_.search_seconds && now_seconds() - started_ > *options_.search_seconds && !trials_.empty()) break;
      if (ran_ > 0 && seconds_left() < seconds_for_finals()) break;
      const auto config = exploration_.ask();
      if (!config) break;
      report(false);
      runner_.expect(exploration_.upcoming(8));
      exploration_.tell(runner_.run(*config, best() != nullptr ? best()->value : std::nullopt));
    }
  }

  // A failure on any run counts, so a candidate that is only sometimes right never wins.
  Rerun rerun_among(const std::vector<Finalist>& field) {
    std::string names;
    for (const Finalist& finalist : field) names += canonical_json(trials_[finalist.trial].config);
    return [this, confirmation = short_digest(names),
            ordinal = int64_t{0}](size_t position) mutable -> std::optional<double> {
      report(true);
      ++reruns_;
      Trial again = runner_.rerun(trials_[position].config, confirmation, ordinal++);
      if (again.passed()) return again.value;
      again.reason = "on a later run, " + again.reason;
      exploration_.revise(position, std::move(again));
      return std::nullopt;
    };
  }

  [[nodiscard]] Trial confirmed(const Finalist& finalist) const {
    return {trials_[finalist.trial].config, finalist.median()};
  }

  // Returns false when a finalist failed on a later run, and the confirmation must start again without it.
  bool decide() {
    const bool has_baseline = options_.baseline && trials_.front().passed();
    std::vector<Finalist> field;
    for (size_t i = has_baseline ? 1 : 0; i < trials_.size(); ++i) {
      if (trials_[i].passed()) field.push_back({i, {*trials_[i].value}});
    }
    if (field.empty()) {
      result_.verdict = has_baseline ? TuningVerdict::baseline_kept : TuningVerdict::none_passed;
      result_.rationale = has_baseline ? "no other configuration passed" : "no configuration passed";
      if (has_baseline) result_.best = trials_.front();
      return true;
    }
    const auto winner = options_.is_noisy ? pick_best_finalist(field, options_.goal, rerun_among(field),
                                                               [this] { return can_spare_a_rerun(); })
                                          : Finalist{exploration_.best().value(), {*best()->value}};
    if (!winner) return false;
    if (has_baseline) return challenge_baseline(*winner);
    result_.verdict = TuningVerdict::best_found;
    result_.best = confirmed(*winner);
    result_.rationale = formatted(
        "the best of {} that passed; {}", field.size(),
        options_.baseline ? "the baseline did not: " + trials_.front().reason : "there is no baseline to compare with");
    return true;
  }

  bool challenge_baseline(const Finalist& winner) {
    const PairedTest outcome =
        run_paired_test(winner.trial, 0, options_.goal, options_.margin, rerun_among({winner, {0}}));
    if (outcome.failed) return false;
    const bool won = outcome.verdict == TuningVerdict::improved;
    result_.verdict = outcome.verdict;
    result_.gain = outcome.gain;
    result_.baseline = confirmed(outcome.baseline);
    result_.best = confirmed(won ? outcome.challenger : outcome.baseline);
    if (!won) result_.challenger = confirmed(outcome.challenger);
    result_.rationale = formatted(
        "{} gains {:+.1f}% on the baseline (99% interval {:+.1f}% to {:+.1f}%, {} interleaved pairs), which {} the "
        "{:g}% margin",
        config_text(trials_[winner.trial].config), 100 * outcome.gain.value, 100 * outcome.gain.low,
        100 * outcome.gain.high, outcome.gain.pairs,
        won                                           ? "clears"
        : outcome.verdict == TuningVerdict::undecided ? "is too noisy to be held against"
                                                      : "falls short of",
        100 * options_.margin);
    return true;
  }

  Runner& runner_;
  const TuneOptions& options_;
  Exploration exploration_;
  const Space& space_;
  const std::vector<Trial>& trials_ = exploration_.trials();
  Tuning result_{.stamp = Stamp::now(), .goal = options_.goal, .seed = options_.seed};
  double started_ = 0;
  int64_t ran_ = 0;
  int64_t reruns_ = 0;
};

}  // namespace

void require_sound_baseline(const Trial& trial) {
  if (trial.status == TrialStatus::compile_error)
    throw InputError(0, formatted("the baseline ({}) does not compile: {}", config_text(trial.config), trial.reason));
  // Breaking the limit is no defect: that may be the very reason for tuning.
  if (!trial.passed() && trial.status != TrialStatus::over_limit) {
    throw InputError(0, formatted("the baseline ({}) fails its own checks: {}{}{}", config_text(trial.config),
                                  trial.reason, trial.output.empty() ? "" : "; its output ends: ", trial.output));
  }
}

Tuning run_tuning(const Space& space, Runner& runner, const TuneOptions& options) {
  return Tuner(space, runner, options).run();
}

}  // namespace rigfit::tune
