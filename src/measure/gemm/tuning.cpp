#include "measure/gemm/tuning.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "measure/batch.hpp"
#include "measure/budget.hpp"
#include "measure/trial_timer.hpp"
#include "search/tuner.hpp"

namespace rigfit::gemm {
namespace {

constexpr int64_t max_trials = 120;  // the search gains little after that
constexpr double margin = 0.005;     // products are steady, so half a percent can be told
// A search tries dozens of candidates a second. A batch of 4 ms hides the cost of starting it, and a trial has about
// six.
constexpr double trial_batch_seconds = 0.004;
constexpr TrialTiming trial_timing{.statistic = TrialTiming::Statistic::least, .seconds = 0.025, .hopeless_ratio = 1.5};

class Trials final : public tune::Runner {
 public:
  Trials(Bench& bench, Implementation& implementation, Matrices& matrices, const TuningRules& rules)
      : bench_(bench), implementation_(implementation), matrices_(matrices), rules_(rules) {}

  Trial run(const Value& config, std::optional<double> best) override {
    if (const Checked* earlier = find(config)) return earlier->trial;
    double error = 0;
    Trial trial = attempt(config, [&] {
      matrices_.poison_product();
      const double seconds = seconds_per_product(bench_, implementation_, 0);
      error = matrices_.checked_error();
      if (rules_.max_error && error > std::max(*rules_.max_error, implementation_.explained_error(problem(), config))) {
        throw Rejected(TrialStatus::over_limit,
                       formatted("its error of {:.2g} is more than twice the library's", error));
      }
      return seconds > trial_timing.seconds ? seconds : time_of(best);
    });
    checked_.push_back({trial, error});
    return trial;
  }

  Trial rerun(const Value& config, const std::string& /*confirmation*/, int64_t /*ordinal*/) override {
    return attempt(config, [&] { return time_of(std::nullopt); });
  }

  void expect(const std::vector<Value>& configs) override {
    for (const Value& config : configs) implementation_.expect(problem(), config);
  }

  // A slow candidate may take a few times as long as the usual one.
  [[nodiscard]] bool has_time_for(double trials) const {
    return attempts_ == 0 || now_seconds() + (trials + 2) * spent_ / attempts_ < rules_.deadline;
  }
  [[nodiscard]] int64_t count() const { return std::ssize(checked_); }
  [[nodiscard]] double error_of(const Value& config) const { return find(config)->error; }

 private:
  struct Checked {
    Trial trial;
    double error;
  };

  [[nodiscard]] const Problem& problem() const { return matrices_.operands().problem; }

  [[nodiscard]] const Checked* find(const Value& config) const {
    const auto found =
        std::find_if(checked_.begin(), checked_.end(), [&](const Checked& one) { return one.trial.config == config; });
    return found != checked_.end() ? &*found : nullptr;
  }

  Trial attempt(const Value& config, const std::function<double()>& measure) {
    if (!has_time_for(1)) throw Cancelled();
    const double start = now_seconds();
    Trial trial{config};
    try {
      implementation_.prepare(matrices_.operands(), config);
      trial.value = measure();
    } catch (const Rejected& rejected) {
      trial = {config, std::nullopt, rejected.status(), rejected.what()};
    } catch (const Error& error) {
      if (error.failure() != Failure::wrong_result && error.failure() != Failure::unsupported) throw;
      trial = {config, std::nullopt,
               error.failure() == Failure::wrong_result ? TrialStatus::wrong : TrialStatus::over_limit, error.what()};
    }
    spent_ += now_seconds() - start;
    ++attempts_;
    return trial;
  }

  // A shared CPU's speed drifts by more than candidates differ. So each is timed just before the first that passed, and
  // its time is scaled by that one's drift.
  double time_of(std::optional<double> leader) {
    const auto reference =
        std::find_if(checked_.begin(), checked_.end(), [](const Checked& one) { return one.trial.passed(); });
    if (!bench_.capabilities().runs_on_cpu || reference == checked_.end() ||
        *reference->trial.value > trial_batch_seconds)
      return best_time(leader);
    const double reference_seconds = *reference->trial.value;

    const double seconds = best_of_two();
    implementation_.prepare(matrices_.operands(), reference->trial.config);
    return seconds * reference_seconds / best_of_two();
  }

  double best_of_two() {
    const auto batch = [&] { return seconds_per_product(bench_, implementation_, trial_batch_seconds / 2); };
    return std::min(batch(), batch());
  }

  double best_time(std::optional<double> leader) {
    return time_trial([&] { return seconds_per_product(bench_, implementation_, trial_batch_seconds); }, trial_timing,
                      leader);
  }

  Bench& bench_;
  Implementation& implementation_;
  Matrices& matrices_;
  const TuningRules& rules_;
  std::vector<Checked> checked_;
  double spent_ = 0;
  double attempts_ = 0;
};

}  // namespace

double seconds_per_product(Bench& bench, Implementation& implementation, double batch_seconds) {
  // A GPU's queue is finite. On a CPU, a batch must dwarf the waking of its threads.
  const double max_products = bench.capabilities().runs_on_cpu ? 1e6 : 1000;
  constexpr double max_growth = 6;
  for (double times = 1;;) {
    const double seconds =
        time_batch(bench, static_cast<int64_t>(times), [&](int64_t count) { implementation.enqueue(count); });
    if (seconds >= 0.7 * batch_seconds || times >= max_products) return seconds / times;
    times = std::min(max_products, std::ceil(times * std::min(max_growth, batch_seconds / seconds)));
  }
}

Tuned tune_implementation(Bench& bench, Implementation& implementation, Matrices& matrices, const TuningRules& rules) {
  const double start = now_seconds();
  const Problem& problem = matrices.operands().problem;
  Trials trials(bench, implementation, matrices, rules);
  Trial best = trials.run(implementation.first_guess(problem), std::nullopt);
  const tune::Space space = implementation.space(problem);
  if (!space.parameters.empty() && trials.has_time_for(1)) {
    tune::TuneOptions options{.budget = max_trials, .margin = margin};
    if (best.passed()) options.baseline = best.config;
    options.search_seconds = ProblemBudget::search_seconds(rules.deadline);
    if (const auto found = tune::run_tuning(space, trials, options).best) best = *found;
  }
  if (!best.passed()) {
    throw Error(best.status == TrialStatus::wrong ? Failure::wrong_result : Failure::unsupported,
                trials.count() > 1
                    ? formatted("{}; none of {} other configurations passed", best.reason, trials.count() - 1)
                    : best.reason);
  }
  return {&implementation, best.config,          *best.value, trials.error_of(best.config),
          trials.count(),  now_seconds() - start};
}

}  // namespace rigfit::gemm
