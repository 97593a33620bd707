#include "tune/command_runner.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "base/cleanup.hpp"
#include "base/digest.hpp"
#include "base/fields.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "platform/scratch_file.hpp"
#include "platform/supervised.hpp"
#include "tune/outputs.hpp"

namespace rigfit::tune {
namespace {

// A run is cut short once it has lasted this many times the best, and a second more.
constexpr double hopeless_factor = 3;
// For a trial that lost while other programs crowded the CPUs.
constexpr int max_retries = 2;
constexpr double seconds_to_wait_for_quiet = 2;

bool has_lost(const Trial& trial, std::optional<double> best, Goal goal) {
  if (trial.status == TrialStatus::timeout || trial.status == TrialStatus::over_limit) return true;
  if (trial.status != TrialStatus::ok || !trial.value || !best) return false;
  return goal == Goal::min ? *trial.value > *best : *trial.value < *best;
}

Trial failed_trial(const Value& config, const Execution& run, std::string ending) {
  return {config, {}, run.timed_out ? TrialStatus::timeout : TrialStatus::crashed, run.failure, std::move(ending)};
}

// With the unit after each, since that may differ too.
std::string without_figures(const Pattern& figure, std::string text) {
  const std::string unit = R"((?:[ \t]*(?:(?:[nu\x{b5}\x{3bc}m]?s(?:ec)?|[kKMGT]?i?B|[kKMGT])(?:/\pL+)?)\b)?)";
  return Pattern("(?:" + figure.source() + ")" + unit).without_matches(std::move(text));
}

[[noreturn]] void wrong(const std::string& reason) { throw Error(Failure::wrong_result, reason); }

}  // namespace

CommandRunner::CommandRunner(const RunnerSetup& common, References references, WorkerSetup supervisor, Pinning pinning,
                             std::function<void(const std::string&)> warn)
    : JournaledRunner(common),
      references_(std::move(references)),
      supervisor_(std::move(supervisor)),
      pinning_(std::move(pinning)),
      crowding_(warn),
      outputs_(job().folder, std::move(warn)) {
  if (job().gates.is_default) default_gate_.emplace(job(), references_, secrets());
}

void CommandRunner::forget_reference() {
  figures_.forget_units();
  if (default_gate_) default_gate_->forget_reference();
}

Strings CommandRunner::files_written(const Value& config) const { return CommandLine(job(), config, 0).output_paths(); }

// Masked before it is cut, or the end of a secret would show.
std::string CommandRunner::ending_of(const Execution& run) const {
  constexpr size_t kept = 300;
  constexpr size_t searched = 16 * KiB;
  Strings endings;
  for (const std::string* text : {&run.out, &run.err, &run.server_output}) {
    const std::string_view all = trim(*text);
    std::string end(all.substr(all.size() - std::min(all.size(), searched)));
    std::replace(end.begin(), end.end(), '\0', ' ');
    end = secrets().masked(end);
    if (!end.empty()) endings.push_back(end.substr(end.size() - std::min(end.size(), kept)));
  }
  return join(endings, "\n");
}

// With what it runs, so that editing one value's arguments repeats that value's trials alone.
std::string CommandRunner::key_of(const Value& config) const {
  const Invocation call = CommandLine(job(), config, 0).invocation();
  return short_digest(canonical_json(Value::Array{config, encode(call.run), encode(call.server), encode(call.env)}));
}

// The journal may have outlived the baseline's output.
bool CommandRunner::lacks_reference() {
  const Gates& gates = job().gates;
  return (gates.need_reference() && references_.find("output") == nullptr) ||
         (gates.file && references_.find("file") == nullptr) ||
         (gates.checker_takes(baseline_output_key) && references_.find("whole-output") == nullptr);
}

Trial CommandRunner::attempt(const Value& config, std::optional<double> best, bool is_reference) {
  if (!is_reference && lacks_reference()) require_sound_baseline(run_once(*job().baseline, std::nullopt, true));
  if (default_gate_ && !default_gate_->has_reference() && !std::exchange(has_sought_reference_, true)) {
    const Value first = job().baseline.value_or(job().space.first_config());
    if (first != config) {
      const Trial trial = run_once(first, std::nullopt, true);
      if (job().baseline) require_sound_baseline(trial);
    }
  }
  Trial trial = run_once(config, best, is_reference);
  for (int retry = 0; retry < max_retries && crowding_.is_burst(last_crowding_) && has_lost(trial, best, job().goal);
       ++retry) {
    wait_for_quiet(seconds_to_wait_for_quiet, supervisor_.cancelled);
    trial = run_once(config, best, is_reference);
  }
  crowding_.note(last_crowding_);
  return trial;
}

Invocation CommandRunner::invocation_for(const Value& config, int port) const {
  Invocation call = CommandLine(job(), config, port).invocation();
  call.env.merge(pinning_(config));
  call.env.emplace(DeviceTurns::variable, "");  // a tuning within the trial is within its turn
  if (energy_) call.metered = energy_->device();
  for (const Pattern* figure : job().figure_patterns()) call.followed.push_back(figure->source());
  return call;
}

// A run that the tuning's time cuts short says nothing of its configuration.
Execution CommandRunner::execute_in_time(Invocation call) const {
  const double left = deadline() - now_seconds();
  if (left <= 0) throw OutOfTime();
  call.timeout = std::min(call.timeout, left);
  call.ready_timeout = std::min(call.ready_timeout, left);
  Execution run = execute(call, supervisor_);
  if (run.timed_out && now_seconds() >= deadline()) throw OutOfTime();
  return run;
}

// Runs `prepare` and the warm-up. Gives the trial if either fails.
std::optional<Trial> CommandRunner::get_ready(const Value& config) {
  const int port = job().server.empty() ? 0 : free_loopback_port();
  Invocation call = invocation_for(config, port);
  if (!job().prepare.empty()) {
    const Execution run = execute_in_time({.run = CommandLine(job(), config, port).fill_all(job().prepare),
                                           .env = call.env,
                                           .folder = call.folder,
                                           .timeout = job().timeout});
    if (!run.failure.empty())
      return Trial{config, {}, TrialStatus::compile_error, "'prepare' failed: " + run.failure, ending_of(run)};
    warmed_.clear();  // it may have replaced what the warm-up left
  }
  if (job().warmup == 0 || !warmed_.insert(key_of(config)).second) return std::nullopt;
  for (int64_t i = 0; i < job().warmup; ++i) {
    const Execution run = run_without_leftovers(config, call);
    if (!run.failure.empty()) return failed_trial(config, run, ending_of(run));
  }
  return std::nullopt;
}

// The outputs stay as the run left them until `outputs_.finish_trial`.
Execution CommandRunner::run_without_leftovers(const Value& config, Invocation& call) {
  const auto run = [&] {
    outputs_.finish_trial();
    outputs_.clear(files_written(config));
    call.kept = outputs_.kept();
    return execute_in_time(call);
  };
  Execution first = run();
  // A signal from outside says nothing of the configuration, unless it comes again.
  const bool was_disturbed = first.was_suspended || (first.was_told_to_stop && !first.failure.empty());
  return was_disturbed ? run() : first;
}

Trial CommandRunner::run_once(const Value& config, std::optional<double> best, bool is_reference) {
  const Cleanup restore_files([this] { outputs_.finish_trial(); });
  if (auto failed = get_ready(config)) return std::move(*failed);
  const int port = job().server.empty() ? 0 : free_loopback_port();
  const CommandLine line(job(), config, port);
  Invocation call = invocation_for(config, port);
  if (best && job().metric.is_wall_time() && job().goal == Goal::min)
    call.timeout = std::min(call.timeout, hopeless_factor * *best + 1);

  const Execution run = run_without_leftovers(config, call);
  last_crowding_ = run.crowding;
  Trial trial = failed_trial(config, run, ending_of(run));
  trial.was_stopped_early = run.timed_out && call.timeout < job().timeout && run.has_started;
  if (trial.was_stopped_early) trial.reason = "it was stopped early, far behind the best";
  if (!run.failure.empty()) return trial;
  if (energy_) energy_->note_run(run.seconds);
  try {
    trial.value = figures_.metric(run);
    hold_to_gates(line, run);
    if (job().gates.need_reference()) compare_with_reference(line, run, is_reference);
    if (!job().gates.checker.empty()) ask_checker(config, port, call, run);
    if (default_gate_) hold_to_default_gate(config, port, run);
    if (auto reason = figures_.broken_limit(run))
      return {config, trial.value, TrialStatus::over_limit, std::move(*reason)};
    return {config, trial.value};
  } catch (const Error& error) {
    if (error.failure() != Failure::wrong_result) throw;
    return {config, trial.value, TrialStatus::wrong, error.what(), trial.output};
  }
}

void CommandRunner::hold_to_gates(const CommandLine& line, const Execution& run) const {
  const Gates& gates = job().gates;
  const std::string text = stream_of(run, gates.stream);
  for (const TextTemplate& wanted : gates.contains) {
    if (const auto part = line.fill(wanted); part && !contains(text, *part))
      wrong(formatted("its output lacks \"{}\"", *part));
  }
  for (const TextTemplate& wanted : gates.regexes) {
    if (const auto regex = line.fill(wanted, true); regex && !Pattern(*regex).last_match(text))
      wrong(formatted("its output does not match '{}'", *regex));
  }
  for (const TextTemplate& wanted : gates.proofs) {
    // As whole words: "threads=16" is no proof of "threads=1".
    const auto part = line.fill(wanted);
    if (part && !Pattern(R"((?:^|\W))" + Pattern::quoted(*part) +
                         (part->empty() || is_letter(part->back()) || is_digit(part->back()) ? R"(\b)" : ""))
                     .last_match(run.out + "\n" + run.err + "\n" + run.server_output)) {
      wrong(formatted("nothing shows \"{}\", so the requested path may not have run", *part));
    }
  }
}

void CommandRunner::ask_checker(const Value& config, int port, const Invocation& call, const Execution& run) {
  const Gates& gates = job().gates;
  // Copies, so that a checker cannot spoil the reference.
  Value values = config;
  std::list<ScratchFile> copies;
  for (const auto& [key, name] : {std::pair{baseline_output_key, "whole-output"}, {baseline_file_key, "file"}}) {
    if (gates.checker_takes(key)) values.set(key, copies.emplace_back(*references_.find(name)).path());
  }
  const ScratchFile input(stream_of(run, gates.stream));
  const Execution verdict = execute_in_time({.run = CommandLine(job(), values, port).fill_all(gates.checker),
                                             .env = call.env,
                                             .folder = call.folder,
                                             .input_file = input.path(),
                                             .timeout = job().timeout,
                                             .kept = call.kept});
  if (!verdict.failure.empty()) wrong(formatted("the checker refused it: {} {}", verdict.failure, ending_of(verdict)));
}

void CommandRunner::hold_to_default_gate(const Value& config, int port, const Execution& run) {
  const auto difference = default_gate_->judge(config, port, run, [this](const Value& baseline, int its_port) {
    if (const auto failed = get_ready(baseline)) return Execution{.failure = failed->reason};
    Invocation call = invocation_for(baseline, its_port);
    return run_without_leftovers(baseline, call);
  });
  if (difference) wrong("its output: " + *difference);
}

// The baseline's first run is the reference, and is held against itself, which shows a gate that nothing could pass.
void CommandRunner::compare_with_reference(const CommandLine& line, const Execution& run, bool is_reference) {
  const Gates& gates = job().gates;
  // The store must not hold a secret, so both sides are compared without.
  const auto reference = [&](const std::string& name, const std::string& found) {
    if (is_reference) references_.keep(name, found);
    return is_reference ? found : secrets().masked_distinctly(*references_.find(name));
  };
  if (gates.file) {
    const std::string name = line.fill(*gates.file).value_or("");
    auto found = try_read_file(path_beside(job().folder + "/", name));
    if (!found) wrong(formatted("it did not write {}, or that is over {}", name, show_bytes(max_file_bytes)));
    found = secrets().masked_distinctly(*found);
    const std::string expected = reference("file", *found);
    std::optional<std::string> difference;
    if (gates.file_numbers.is_set()) {
      difference = compare_files(*found, expected, gates.file_type, gates.file_numbers);
    } else if (!gates.checker_takes(baseline_file_key)) {
      difference = compare_exactly(*found, expected);
    }
    if (difference) wrong(name + ": " + *difference);
  }
  std::string text = stream_of(run, gates.stream);
  const bool is_for_checker = gates.checker_takes(baseline_output_key);
  const bool was_cut =
      (gates.stream != Stream::err && !run.hash_if_cut.empty()) || (gates.stream != Stream::out && run.err_was_cut);
  if (was_cut && (gates.same_output || gates.numbers.is_set() || is_for_checker))
    wrong("its output is too long to compare; write it to a file");
  if (is_for_checker && is_reference) references_.keep("whole-output", secrets().masked_distinctly(text));
  if (gates.ignore) text = gates.ignore->without_matches(std::move(text));
  for (const Pattern* figure : job().figure_patterns()) text = without_figures(*figure, std::move(text));
  text = secrets().masked_distinctly(text);
  const std::string expected = reference("output", text);
  if (const auto difference = gates.same_output ? compare_exactly(text, expected) : std::nullopt)
    wrong("its output: " + *difference);
  if (const auto difference = gates.numbers.is_set() ? compare_numbers(text, expected, gates.numbers) : std::nullopt)
    wrong("its output: " + *difference);
}

Strings describe_checks(const Job& job) {
  const Gates& gates = job.gates;
  const std::vector<std::pair<bool, const char*>> all = {
      {true, "the exit status"},
      {!gates.contains.empty(), "text in the output"},
      {!gates.regexes.empty(), "a pattern in the output"},
      {!gates.proofs.empty(), "proof that the requested path ran"},
      {gates.same_output, "the same output as the baseline"},
      {gates.is_default && job.baseline, "the baseline's output, as far as that repeats"},
      {gates.is_default && !job.baseline, "the first configuration's output, as far as that repeats"},
      {gates.numbers.is_set(), "numbers close to the baseline's"},
      {gates.file.has_value(), "an output file like the baseline's"},
      {!gates.checker.empty(), "a checker"}};
  Strings checks;
  for (const auto& [applies, words] : all) {
    if (applies) checks.emplace_back(words);
  }
  return checks;
}

}  // namespace rigfit::tune
