#include "search/tuner.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "search/confirmation.hpp"
#include "search/search.hpp"

namespace rigfit::tune {
namespace {

class Tuner {
 public:
  Tuner(const Space& space, Runner& runner, const TuneOptions& options)
      : space_(space),
        runner_(runner),
        options_(options),
        baseline_is_outside_(options.baseline && !space.point_of(*options.baseline)),
        search_(space, static_cast<uint64_t>(options.seed), options.budget - (baseline_is_outside_ ? 1 : 0),
                options.prior) {
    if (options.prior && search_.prior_trials_used() == 0 && options.warn)
      options.warn("none of the prior's configurations is in this space");
  }

  Tuning run() {
    try {
      explore();
      result_.exhaustive = search_.size() == std::ssize(trials_) - (baseline_is_outside_ ? 1 : 0);
      while (!decide()) {
      }
    } catch (const Cancelled&) {
      result_.interrupted = true;
      result_.verdict = best_ ? TuningVerdict::undecided : TuningVerdict::none_passed;
      result_.rationale = "it was interrupted, so nothing was confirmed or stored; run it again to go on";
      if (const auto leader = best_trial()) result_.best = trials_[*leader];
    }
    if (options_.baseline && !trials_.empty() && !result_.baseline) result_.baseline = trials_.front();
    return std::move(result_);
  }

 private:
  [[nodiscard]] double loss_of(const Trial& trial) const {
    return options_.goal == Goal::min ? *trial.value : -*trial.value;
  }

  [[nodiscard]] std::optional<size_t> best_trial() const {
    std::optional<size_t> best;
    for (size_t i = 0; i < trials_.size(); ++i) {
      if (trials_[i].passed() && (!best || loss_of(trials_[i]) < loss_of(trials_[*best]))) best = i;
    }
    return best;
  }

  void report(bool confirming) const {
    if (!options_.progress) return;
    const int64_t done = std::ssize(trials_);
    const int64_t total = std::max(
        done, std::min(options_.budget, search_.size().value_or(options_.budget) + (baseline_is_outside_ ? 1 : 0)));
    const double each = (now_seconds() - started_) / static_cast<double>(std::max<int64_t>(ran_, 1));
    options_.progress({done, total, best_ ? &trials_[*best_] : nullptr,
                       ran_ > 0 && !confirming ? std::optional(each * static_cast<double>(total - done)) : std::nullopt,
                       confirming});
  }

  void record(Trial trial, const std::optional<Point>& point) {
    if (point) search_.observe(*point, trial.passed() ? std::optional(loss_of(trial)) : std::nullopt);
    if (trial.passed() && (!best_ || loss_of(trial) < loss_of(trials_[*best_]))) best_ = trials_.size();
    trials_.push_back(std::move(trial));
  }

  void explore() {
    if (options_.baseline) {
      report(false);
      const Trial trial = runner_.run(*options_.baseline, std::nullopt);
      require_sound_baseline(trial);
      record(trial, space_.point_of(trial.config));
    }
    for (const Trial& earlier : runner_.finished()) {
      const auto point = space_.point_of(earlier.config);
      if (point && earlier.config != options_.baseline) record(earlier, point);
    }
    if (options_.first && trials_.empty()) {
      report(false);
      record(runner_.run(*options_.first, std::nullopt), space_.point_of(*options_.first));
    }
    started_ = now_seconds();
    for (; std::ssize(trials_) < options_.budget; ++ran_) {
      if (options_.search_seconds && now_seconds() - started_ > *options_.search_seconds) break;
      const auto point = search_.propose();
      if (!point) break;
      report(false);
      runner_.expect(search_.upcoming(8));
      record(runner_.run(space_.config_at(*point), best_ ? trials_[*best_].value : std::nullopt), point);
    }
  }

  // A failure on any run counts, so a candidate that is only sometimes right never wins.
  Rerun rerun_among(const std::vector<Finalist>& field) {
    std::string names;
    for (const Finalist& finalist : field) names += canonical_json(trials_[finalist.trial].config);
    return [this, confirmation = short_digest(names),
            ordinal = int64_t{0}](size_t position) mutable -> std::optional<double> {
      report(true);
      Trial again = runner_.rerun(trials_[position].config, confirmation, ordinal++);
      if (again.passed()) return again.value;
      again.reason = "on a later run, " + again.reason;
      trials_[position] = std::move(again);
      best_ = best_trial();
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
    const auto winner = options_.is_noisy ? pick_best_finalist(field, options_.goal, rerun_among(field))
                                          : Finalist{*best_, {*trials_[*best_].value}};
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
        "{} gains {:+.1f}% on the baseline (95% interval {:+.1f}% to {:+.1f}%, {} interleaved pairs), which {} the "
        "{:g}% margin",
        config_text(trials_[winner.trial].config), 100 * outcome.gain.value, 100 * outcome.gain.low,
        100 * outcome.gain.high, outcome.gain.pairs,
        won                                           ? "clears"
        : outcome.verdict == TuningVerdict::undecided ? "is too noisy to be held against"
                                                      : "falls short of",
        100 * options_.margin);
    return true;
  }

  const Space& space_;
  Runner& runner_;
  const TuneOptions& options_;
  bool baseline_is_outside_;
  Search search_;
  Tuning result_{.stamp = Stamp::now(), .goal = options_.goal, .seed = options_.seed};
  std::vector<Trial>& trials_ = result_.trials;
  std::optional<size_t> best_;
  double started_ = 0;
  int64_t ran_ = 0;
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
