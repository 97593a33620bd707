#include "tune/default_gate.hpp"

#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "base/json.hpp"
#include "platform/captured.hpp"
#include "tune/outputs.hpp"

namespace rigfit::tune {
namespace {

constexpr size_t max_runs = 8;

std::string reference_name(size_t number) { return formatted("printed-{}", number + 1); }

// Where the middle of a long output was cut differs from run to run, so a hash of the whole stands for that.
std::string comparable(std::string text, const std::string& hash_if_cut) {
  constexpr size_t end_bytes = Captured::half_limit / 4;
  if (hash_if_cut.empty()) return text;
  const size_t start = text.rfind('\n', Captured::half_limit - 1) + 1;
  const size_t end = std::min(text.find('\n', text.size() - end_bytes), text.size());
  return text.replace(start, end - start, "a long output with the hash " + hash_if_cut);
}

}  // namespace

DefaultGate::DefaultGate(const Job& job, References& references, const Secrets& secrets)
    : job_(job), references_(references), secrets_(secrets) {
  while (const std::string* kept = references_.find(reference_name(runs_.size()))) {
    const size_t end = kept->find('\n');
    const Value about = parse_json(kept->substr(0, end));
    runs_.push_back(
        {about.at("config"), about.at("of_errors").flag(), Printed{kept->substr(end + 1), about.at("given")}});
  }
}

void DefaultGate::forget_reference() {
  for (; !runs_.empty(); runs_.pop_back()) references_.forget(reference_name(runs_.size() - 1));
}

DefaultGate::Run DefaultGate::noted(const Value& config, int port, const Execution& run) const {
  // A program that says nothing on standard output can only show a failure among its errors.
  const bool of_errors = runs_.empty() ? job_.gates.stream == Stream::out && run.out.empty() : runs_.front().of_errors;
  const Stream stream = of_errors ? Stream::both : job_.gates.stream;
  Execution kept = run;
  kept.out = comparable(run.out, run.hash_if_cut);
  std::string text = stream_of(kept, stream);
  if (job_.gates.ignore) text = job_.gates.ignore->without_matches(std::move(text));
  for (const Pattern* figure : job_.figure_patterns()) text = figure->without_matches(std::move(text));
  Value given = config;
  if (given.find("port") == nullptr) given.set("port", port);
  if (given.find("task") == nullptr) given.set("task", job_.task);
  return {config, of_errors, Printed{secrets_.masked_distinctly(text), std::move(given)}};
}

std::optional<std::string> DefaultGate::difference_of(const Run& run) const {
  std::vector<Printed> printed;
  for (const Run& known : runs_) printed.push_back(known.printed);
  return difference_from_repeating(run.printed, printed);
}

void DefaultGate::learn(Run run) {
  if (!runs_.empty() && !difference_of(run)) return;
  if (runs_.size() == max_runs) runs_.pop_back();
  const Value about = Value::Object{{"config", run.config}, {"of_errors", run.of_errors}, {"given", run.printed.given}};
  references_.keep(reference_name(runs_.size()), json_line(about) + "\n" + run.printed.text);
  runs_.push_back(std::move(run));
}

std::optional<std::string> DefaultGate::judge(const Value& config, int port, const Execution& run,
                                              const std::function<Execution(const Value&, int)>& run_again) {
  const Run own = noted(config, port, run);
  if (runs_.empty() || runs_.front().config == config) {
    learn(own);
    return std::nullopt;
  }
  // A clock's minutes, or a figure that is printed coarsely, may well be the same twice and differ the third time.
  constexpr int max_tries = 2;
  for (int tries = 0; tries < max_tries && difference_of(own); ++tries) {
    const Value baseline = runs_.front().config;
    const size_t known = runs_.size();
    const Execution again = run_again(baseline, port);
    if (again.failure.empty()) learn(noted(baseline, port, again));
    if (runs_.size() == known && std::exchange(has_seen_repeat_, true)) break;
  }
  return difference_of(own);
}

void doubt_winner_without_baseline(Tuning& tuning) {
  constexpr double clearly_longer = 1.2;
  if (!tuning.best || tuning.interrupted) return;
  const auto slower = std::find_if(tuning.trials.begin(), tuning.trials.end(), [&](const Trial& trial) {
    return trial.status == TrialStatus::wrong && trial.value > clearly_longer * *tuning.best->value;
  });
  if (slower == tuning.trials.end()) return;
  tuning.verdict = TuningVerdict::undecided;
  tuning.rationale = formatted(
      "{} is fastest, but {} prints something else, and there is no baseline to tell which is right; give one, or a "
      "gate",
      config_text(tuning.best->config), config_text(slower->config));
  tuning.challenger = std::exchange(tuning.best, std::nullopt);
}

}  // namespace rigfit::tune
