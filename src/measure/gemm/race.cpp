#include "measure/gemm/race.hpp"

#include <algorithm>
#include <cmath>

#include "base/cleanup.hpp"
#include "base/format.hpp"
#include "measure/batch.hpp"
#include "measure/gemm/entrant.hpp"
#include "measure/working_set.hpp"

namespace rigfit::gemm {
namespace {

constexpr double fewest_products = 4;  // one checked and three timed
constexpr double host_seconds_per_byte = 1e-9;
constexpr double sampling_share = 0.35;
constexpr double sample_seconds = 0.02;
constexpr double longest_pilot_seconds = 0.03;
constexpr int64_t most_decoding_rows = 128;
constexpr int64_t fewest_elements_to_compare = 200;  // below this, the ratio of two errors is luck

class Race {
 public:
  Race(Bench& bench, const Problem& problem, const Allowance& allowance)
      : bench_(bench),
        problem_(problem),
        aim_(now_seconds() + allowance.fair_seconds),
        deadline_(now_seconds() + allowance.most_seconds) {}

  void run(const Lineup& lineup) {
    std::vector<Contender*> field = takers(lineup);
    if (field.empty()) return;
    if (const auto reason = why_too_large()) return skip(field.front()->name(), SkipCause::out_of_memory, *reason);
    keep_those_in_time(field);
    if (field.empty()) return;

    Matrices matrices(bench_.executor, problem_);
    copies_of_b_ = copies_to_rotate();
    if (copies_of_b_ > 1) matrices.rotate_b(bench_.executor, copies_of_b_);
    // Libraries go first, since their error is the limit of ours.
    std::vector<Entrant> entrants;
    std::reverse(field.begin(), field.end());
    for (Contender* contender : field) {
      guarded(*contender, [&] {
        entrants.insert(entrants.begin(),
                        enter(bench_, *contender, matrices, rules_for(*contender, entrants, matrices)));
      });
    }
    if (!entrants.empty()) time_in_turns(entrants, matrices);
  }

 private:
  void skip(const std::string& name, SkipCause cause, const std::string& reason) {
    bench_.skip(figure_name, cause, reason, problem_.params(name));
  }

  // What concerns only this contender costs only its row.
  bool guarded(Contender& contender, const std::function<void()>& step) {
    const Cleanup rest([&] { contender.rest(); });
    try {
      step();
      return true;
    } catch (const Error& error) {
      if (error.failure() == Failure::machine) throw;
      skip(contender.name(), cause_of(error), error.what());
      return false;
    }
  }

  // Ours comes first.
  std::vector<Contender*> takers(const Lineup& lineup) {
    std::vector<Contender*> field;
    Strings told;
    for (const auto& contender : lineup.contenders) {
      if (has(told, contender->name()) || contender->why_not(problem_)) continue;
      told.push_back(contender->name());
      field.insert(contender->name() == own_name ? field.begin() : field.end(), contender.get());
    }
    for (const auto& contender : lineup.contenders) {
      const std::string name = contender->name();
      if (has(told, name)) continue;
      told.push_back(name);
      const std::string reason = *contender->why_not(problem_);
      const bool any_shape = contender->why_not({256, 256, 256, problem_.dtype}) == reason;
      const Value whole_type = Value::Object{{"dtype", name_of(problem_.dtype)}, {"implementation", name}};
      bench_.skip(figure_name, SkipCause::unsupported, reason, any_shape ? whole_type : problem_.params(name));
    }
    for (const auto& [name, reason] : lineup.missing) {
      if (!has(told, name))
        bench_.skip(figure_name, SkipCause::absent, reason, Value::Object{{"implementation", name}});
    }
    return field;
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
    if (problem_.m > most_decoding_rows || !bench_.capabilities().has_costly_launches) return 1;
    int64_t copies = 1;
    while (copies < repeats_in_a_graph && !overflows_cache(copies)) copies *= 2;
    const double bytes = problem_.bytes() + static_cast<double>((copies - 1) * bytes_of_b());
    return overflows_cache(copies) && 2 * bytes <= static_cast<double>(bench_.claim_memory()) ? copies : 1;
  }

  // Only to plan with: scaled up from a corner of the problem, which grows while the answer is "too slow".
  double foreseen_seconds(Contender& contender, double affordable) {
    for (int64_t side = 256;; side *= 2) {
      const Problem corner{std::min(side, problem_.m), std::min(side, problem_.n), std::min(side, problem_.k),
                           problem_.dtype};
      const Matrices matrices(bench_.executor, corner);
      try {
        contender.prepare(matrices.operands(), contender.first_guess(problem_));
      } catch (const Rejected&) {
        return 0;  // the search may find one that runs
      }
      const auto time = [&] { return seconds_per_product(bench_, contender, 0); };
      const double seconds = std::min({time(), time(), time()});
      const double whole = seconds * problem_.flops() / corner.flops();
      if (whole <= affordable || corner == problem_ || seconds > longest_pilot_seconds || side >= 2048) return whole;
    }
  }

  void keep_those_in_time(std::vector<Contender*>& field) {
    double needed = problem_.bytes() * host_seconds_per_byte;
    std::erase_if(field, [&](Contender* contender) {
      const auto affordable = [&] { return (deadline_ - now_seconds() - needed) / (fewest_products + 1); };
      double seconds = 0;
      const auto foresee = [&] { seconds = foreseen_seconds(*contender, affordable()); };
      if (affordable() > 0 && !guarded(*contender, foresee)) return true;
      if (seconds >= affordable()) {
        skip(contender->name(), SkipCause::out_of_time, out_of_time);
        return true;
      }
      needed += fewest_products * seconds;
      return false;
    });
  }

  [[nodiscard]] EntryRules rules_for(const Contender& contender, const std::vector<Entrant>& libraries,
                                     const Matrices& matrices) const {
    const double left = aim_ - now_seconds();
    if (contender.name() != own_name) return {now_seconds() + 0.15 * left};
    EntryRules rules;
    double round_seconds = 0;
    for (const Entrant& library : libraries) {
      round_seconds += 2 * library.seconds;  // ours is not known yet
      if (matrices.checked_elements() < fewest_elements_to_compare) continue;
      const double limit = 2 * std::max(library.error, 0x1p-25);  // rounding an exact sum may cost that much
      rules.most_error = std::min(limit, rules.most_error.value_or(limit));
    }
    rules.deadline = aim_ - std::max(sampling_share * left, (fewest_products - 1) * round_seconds);
    return rules;
  }

  void time_in_turns(const std::vector<Entrant>& entrants, Matrices& matrices) {
    const double left = aim_ - now_seconds();
    const double batch_seconds = std::clamp(left / 50, 0.1 * sample_seconds, sample_seconds);
    std::vector<std::function<double()>> turns;
    for (const Entrant& entrant : entrants) {
      entrant.contender->prepare(matrices.operands(), entrant.config);
      turns.emplace_back([this, &entrant, batch_seconds] {
        const double seconds = seconds_per_product(bench_, *entrant.contender, batch_seconds);
        entrant.contender->rest();
        return seconds;
      });
    }
    const double enough =
        std::clamp(2000 * entrants.front().seconds, 1.0, std::max(4.0, 24 * entrants.front().seconds));
    std::vector<Measurement> figures = bench_.measure_in_turns(turns, problem_.flops(), std::min(left, enough));
    const auto fastest = std::max_element(figures.begin(), figures.end(),
                                          [](const auto& a, const auto& b) { return a.value < b.value; });
    const std::string winner = entrants[fastest - figures.begin()].contender->name();
    for (size_t i = 0; i < figures.size(); ++i) {
      label(figures[i], entrants[i], matrices);
      if (figures.size() > 1) figures[i].details.set("winner", winner);
      bench_.add(std::move(figures[i]));
    }
  }

  void label(Measurement& figure, const Entrant& entrant, const Matrices& matrices) const {
    figure.subject = {.name = figure_name, .params = problem_.params(entrant.contender->name())};
    const Value own = entrant.contender->details();
    for (const auto& [key, value] : own.members()) figure.details.set(key, value);
    if (!entrant.config.members().empty()) {
      figure.details.set("config", entrant.config);
      figure.details.set("trials", entrant.trials);
      figure.details.set("tuning_seconds", entrant.tuning_seconds);
    }
    figure.details.set("error", entrant.error);
    figure.details.set("checked_elements", matrices.checked_elements());
    if (bench_.capabilities().runs_on_cpu) return;
    figure.details.set("b_in_cache", overflows_cache(copies_of_b_) ? "cold" : "warm");
    if (copies_of_b_ > 1) figure.details.set("copies_of_b", copies_of_b_);
    if (bench_.capabilities().has_costly_launches) figure.method = "tuned-in-turns/2";  // with graphs and copies of B
  }

  Bench& bench_;
  Problem problem_;
  double aim_;
  double deadline_;
  int64_t copies_of_b_ = 1;
};

}  // namespace

void race(Bench& bench, const Lineup& lineup, const Problem& problem, const Allowance& allowance) {
  Race(bench, problem, allowance).run(lineup);
}

}  // namespace rigfit::gemm
