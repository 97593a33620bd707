#include "search/tuner.hpp"

#include <algorithm>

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
      while (!decide()) {
      }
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
    const double each = (now_seconds() - started_) / static_cast<double>(std::max<int64_t>(ran_, 1));
    options_.progress({done, total, best(),
                       ran_ > 0 && !confirming ? std::optional(each * static_cast<double>(total - done)) : std::nullopt,
                       confirming});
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
      if (options_.search_seconds && now_seconds() - started_ > *options_.search_seconds) break;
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
    const auto winner = options_.is_noisy ? pick_best_finalist(field, options_.goal, rerun_among(field))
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

  Runner& runner_;
  const TuneOptions& options_;
  Exploration exploration_;
  const Space& space_;
  const std::vector<Trial>& trials_ = exploration_.trials();
  Tuning result_{.stamp = Stamp::now(), .goal = options_.goal, .seed = options_.seed};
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
