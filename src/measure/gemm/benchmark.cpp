// One GEMM problem, measured for every implementation that takes it:
//  1. A corner of the problem is timed and scaled up, and an implementation that would not finish is left out.
//  2. Each library is tuned, and then our kernel. Every candidate's product is checked, and ours may err at most twice
//     as much as the most exact library.
//  3. The winners are timed in turns, so that a drift of the clock hits all alike.

#include "measure/gemm/benchmark.hpp"

#include <algorithm>
#include <cmath>

#include "base/cleanup.hpp"
#include "base/format.hpp"
#include "measure/batch.hpp"
#include "measure/gemm/tuning.hpp"
#include "measure/working_set.hpp"

namespace rigfit::gemm {
namespace {

constexpr double host_seconds_per_byte = 1e-9;    // to fill and check the matrices
constexpr double longest_pilot_seconds = 0.03;    // a corner that takes this long already runs at the full rate
constexpr int64_t max_decoding_rows = 128;        // the largest usual batch of a model that generates tokens
constexpr int64_t min_elements_to_compare = 200;  // below this, the ratio of two errors is luck

class ProblemRun {
 public:
  ProblemRun(Bench& bench, const Problem& problem, const ProblemBudget& budget)
      : bench_(bench), problem_(problem), budget_(budget) {}

  void run(const Implementations& implementations) {
    std::vector<Implementation*> takers = takers_among(implementations);
    if (takers.empty()) return;
    if (const auto reason = why_too_large()) return skip(takers.front()->name(), SkipCause::out_of_memory, *reason);
    keep_those_in_time(takers);
    if (takers.empty()) return;

    Matrices matrices(bench_.executor, problem_);
    copies_of_b_ = copies_to_rotate();
    if (copies_of_b_ > 1) matrices.rotate_b(bench_.executor, copies_of_b_);
    // Libraries go first, since their error is the limit of ours.
    std::vector<Tuned> all_tuned;
    std::reverse(takers.begin(), takers.end());
    for (Implementation* implementation : takers) {
      guarded(*implementation, [&] {
        all_tuned.insert(all_tuned.begin(), tune_implementation(bench_, *implementation, matrices,
                                                                rules_for(*implementation, all_tuned, matrices)));
      });
    }
    if (!all_tuned.empty()) time_in_turns(all_tuned, matrices);
  }

 private:
  void skip(const std::string& name, SkipCause cause, const std::string& reason) {
    bench_.skip(figure_name, cause, reason, problem_.params(name));
  }

  // What concerns only this implementation costs only its row.
  bool guarded(Implementation& implementation, const std::function<void()>& step) {
    const Cleanup rest([&] { implementation.rest(); });
    try {
      step();
      return true;
    } catch (const Error& error) {
      if (error.failure() == Failure::machine) throw;
      skip(implementation.name(), cause_of(error), error.what());
      return false;
    }
  }

  // Ours comes first.
  std::vector<Implementation*> takers_among(const Implementations& implementations) {
    std::vector<Implementation*> takers;
    Strings reported;
    for (const auto& implementation : implementations.available) {
      if (has(reported, implementation->name()) || implementation->why_not(problem_)) continue;
      reported.push_back(implementation->name());
      takers.insert(implementation->name() == own_name ? takers.begin() : takers.end(), implementation.get());
    }
    for (const auto& implementation : implementations.available) {
      const std::string name = implementation->name();
      if (has(reported, name)) continue;
      reported.push_back(name);
      const std::string reason = *implementation->why_not(problem_);
      const bool any_shape = implementation->why_not({256, 256, 256, problem_.dtype}) == reason;
      const Value whole_type = Value::Object{{"dtype", name_of(problem_.dtype)}, {"implementation", name}};
      bench_.skip(figure_name, SkipCause::unsupported, reason, any_shape ? whole_type : problem_.params(name));
    }
    for (const auto& [name, cause, reason] : implementations.missing) {
      if (!has(reported, name)) bench_.skip(figure_name, cause, reason, Value::Object{{"implementation", name}});
    }
    return takers;
  }

  std::optional<std::string> why_too_large() {
    const int64_t limit = bench_.claim_memory();
    if (problem_.bytes() > static_cast<double>(limit)) {
      return formatted("does not fit the memory: it needs {}, and {} may be used", show_quantity(problem_.bytes(), "B"),
                       show_quantity(static_cast<double>(limit), "B"));
    }
    const int64_t largest =
        std::max(std::max(problem_.m, problem_.n) * problem_.k * problem_.element_bytes(), problem_.m * problem_.n * 4);
    if (largest <= bench_.capabilities().max_buffer_bytes) return std::nullopt;
    return formatted("does not fit the memory: a matrix needs {}, and a buffer may hold {}", show_bytes(largest),
                     show_bytes(bench_.capabilities().max_buffer_bytes));
  }

  [[nodiscard]] int64_t bytes_of_b() const { return problem_.k * problem_.n * problem_.element_bytes(); }
  [[nodiscard]] bool overflows_cache(int64_t copies) const {
    return copies * bytes_of_b() >= 2 * last_cache_bytes(bench_);
  }

  // With few rows B stands for a model's weights, which come from memory each time. The count divides a graph's
  // repeats, so that the turns stay even across replays.
  int64_t copies_to_rotate() {
    if (problem_.m > max_decoding_rows || !bench_.capabilities().has_costly_launches) return 1;
    int64_t copies = 1;
    while (copies < repeats_in_a_graph && !overflows_cache(copies)) copies *= 2;
    const double bytes = problem_.bytes() + static_cast<double>((copies - 1) * bytes_of_b());
    return overflows_cache(copies) && 2 * bytes <= static_cast<double>(bench_.claim_memory()) ? copies : 1;
  }

  // Only to plan with: scaled up from a corner of the problem, which grows while the answer is "too slow".
  double foreseen_seconds(Implementation& implementation, double affordable) {
    for (int64_t side = 256;; side *= 2) {
      const Problem corner{std::min(side, problem_.m), std::min(side, problem_.n), std::min(side, problem_.k),
                           problem_.dtype};
      const Matrices matrices(bench_.executor, corner);
      try {
        implementation.prepare(matrices.operands(), implementation.first_guess(problem_));
      } catch (const Rejected&) {
        return 0;  // the search may find one that runs
      }
      const auto time = [&] { return seconds_per_product(bench_, implementation, 0); };
      const double seconds = std::min({time(), time(), time()});
      const double whole = seconds * problem_.flops() / corner.flops();
      if (whole <= affordable || corner == problem_ || seconds > longest_pilot_seconds || side >= 2048) return whole;
    }
  }

  void keep_those_in_time(std::vector<Implementation*>& takers) {
    double needed = problem_.bytes() * host_seconds_per_byte;
    std::erase_if(takers, [&](Implementation* implementation) {
      const auto affordable = [&] { return budget_.affordable_product_seconds(needed); };
      double seconds = 0;
      const auto foresee = [&] { seconds = foreseen_seconds(*implementation, affordable()); };
      if (affordable() > 0 && !guarded(*implementation, foresee)) return true;
      if (seconds >= affordable()) {
        skip(implementation->name(), SkipCause::out_of_time, out_of_time);
        return true;
      }
      needed += ProblemBudget::min_seconds_for(seconds);
      return false;
    });
  }

  [[nodiscard]] TuningRules rules_for(const Implementation& implementation, const std::vector<Tuned>& libraries,
                                      const Matrices& matrices) const {
    if (implementation.name() != own_name) return {budget_.library_deadline()};
    TuningRules rules;
    double round_seconds = 0;
    for (const Tuned& library : libraries) {
      round_seconds += 2 * library.seconds;  // ours is not known yet
      if (matrices.checked_elements() < min_elements_to_compare) continue;
      const double limit = 2 * std::max(library.error, 0x1p-25);  // rounding an exact sum may cost that much
      rules.max_error = std::min(limit, rules.max_error.value_or(limit));
    }
    rules.deadline = budget_.own_deadline(round_seconds);
    return rules;
  }

  void time_in_turns(const std::vector<Tuned>& all_tuned, Matrices& matrices) {
    const double batch_seconds = budget_.batch_seconds();
    std::vector<std::function<double()>> turns;
    for (const Tuned& tuned : all_tuned) {
      tuned.implementation->prepare(matrices.operands(), tuned.config);
      turns.emplace_back([this, &tuned, batch_seconds] {
        const double seconds = seconds_per_product(bench_, *tuned.implementation, batch_seconds);
        tuned.implementation->rest();
        return seconds;
      });
    }
    std::vector<Measurement> figures =
        bench_.measure_in_turns(turns, problem_.flops(), budget_.timing_seconds(all_tuned.front().seconds));
    const auto fastest = std::max_element(figures.begin(), figures.end(),
                                          [](const auto& a, const auto& b) { return a.value < b.value; });
    const std::string winner = all_tuned[fastest - figures.begin()].implementation->name();
    for (size_t i = 0; i < figures.size(); ++i) {
      label(figures[i], all_tuned[i], matrices);
      if (figures.size() > 1) figures[i].details.set("winner", winner);
      bench_.add(std::move(figures[i]));
    }
  }

  void label(Measurement& figure, const Tuned& tuned, const Matrices& matrices) const {
    figure.subject = {.name = figure_name, .params = problem_.params(tuned.implementation->name())};
    const Value own = tuned.implementation->details();
    for (const auto& [key, value] : own.members()) figure.details.set(key, value);
    if (!tuned.config.members().empty()) {
      figure.details.set("config", tuned.config);
      figure.details.set("trials", tuned.trials);
      figure.details.set("tuning_seconds", tuned.tuning_seconds);
    }
    figure.details.set("error", tuned.error);
    figure.details.set("checked_elements", matrices.checked_elements());
    if (bench_.capabilities().runs_on_cpu) return;
    figure.details.set("b_in_cache", overflows_cache(copies_of_b_) ? "cold" : "warm");
    if (copies_of_b_ > 1) figure.details.set("copies_of_b", copies_of_b_);
    if (bench_.capabilities().has_costly_launches) figure.method = "tuned-in-turns/2";  // with graphs and copies of B
  }

  Bench& bench_;
  Problem problem_;
  ProblemBudget budget_;
  int64_t copies_of_b_ = 1;
};

}  // namespace

void measure_problem(Bench& bench, const Implementations& implementations, const Problem& problem,
                     const ProblemBudget& budget) {
  ProblemRun(bench, problem, budget).run(implementations);
}

}  // namespace rigfit::gemm
