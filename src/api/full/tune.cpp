// The C interface's tune: the search and verdict of every job, over the caller's own function.

#include <algorithm>
#include <cmath>
#include <limits>

#include "api/machine.hpp"
#include "base/cleanup.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/statistics.hpp"
#include "base/toml.hpp"
#include "model/record_secrets.hpp"
#include "platform/files.hpp"
#include "platform/installation.hpp"
#include "search/tuner.hpp"
#include "tune/device_turns.hpp"
#include "tune/job.hpp"
#include "tune/pending_result.hpp"

namespace rigfit::api {
namespace {

class CallbackRunner final : public tune::Runner {
 public:
  CallbackRunner(rigfit_trial trial, void* user, int64_t repeats, const Listener& listener, tune::DeviceTurns& turns)
      : trial_(trial), user_(user), repeats_(repeats), listener_(listener), turns_(turns) {}

  Trial run(const Value& config, std::optional<double> /*best*/) override {
    std::vector<double> figures;
    while (std::ssize(figures) < repeats_) {
      Trial trial = run_once(config);
      if (!trial.value) return trial;
      figures.push_back(*trial.value);
    }
    return {config, estimate_median(figures).median};
  }

  Trial rerun(const Value& config, const std::string& /*contest*/, int64_t /*ordinal*/) override {
    return run_once(config);
  }

 private:
  [[nodiscard]] Trial run_once(const Value& config) const {
    listener_.stop_if_cancelled();
    turns_.take();
    const Cleanup end_turn([this] { turns_.give_back(); });
    const rigfit_record record(config);
    double figure = std::numeric_limits<double>::quiet_NaN();
    const char* given_reason = nullptr;
    const int status = trial_(user_, &record, &figure, &given_reason);
    const std::string reason = given_reason != nullptr ? given_reason : "no reason was given";
    listener_.stop_if_cancelled();
    switch (status) {
      case RIGFIT_TRIAL_OK:
        return std::isfinite(figure) ? Trial{config, figure}
                                     : Trial{config, {}, TrialStatus::wrong, "it gave no finite figure"};
      case RIGFIT_TRIAL_WRONG: return {config, {}, TrialStatus::wrong, reason};
      case RIGFIT_TRIAL_CRASHED: return {config, {}, TrialStatus::crashed, reason};
      case RIGFIT_TRIAL_OVER_LIMIT: return {config, {}, TrialStatus::over_limit, reason};
      default: throw InputError(0, formatted("the trial returned {}, which is no RIGFIT_TRIAL_ status", status));
    }
  }

  rigfit_trial trial_;
  void* user_;
  int64_t repeats_;
  const Listener& listener_;
  tune::DeviceTurns& turns_;
};

// What a job file says elsewhere, or leaves to the command line.
struct Extras {
  std::string device;
  std::optional<Backend> backend;
  Goal goal = Goal::min;
  std::string unit;
  Strings checks;
  std::optional<Strings> sources;
};

// Leaves the keys that a job file has too.
Extras take_extras(Value& job) {
  const Strings own = {"device", "backend", "goal", "unit", "checks", "sources"};
  Strings known = {"app", "name", "depends", "secrets", "context", "space", "baseline", "search"};
  known.insert(known.end(), own.begin(), own.end());
  refuse_unknown_keys(job, known);
  Extras extras;
  Fields fields(job);
  fields.optional("device", extras.device);
  fields.optional("backend", extras.backend);
  fields.optional("goal", extras.goal);
  fields.optional("unit", extras.unit);
  fields.optional("checks", extras.checks);
  fields.optional("sources", extras.sources);
  std::erase_if(job.members(), [&](const Value::Member& member) { return has(own, member.key); });
  return extras;
}

// The code that is tuned: the files that a binding names, or else the program or library that holds the function.
tune::Sources sources_of(const Extras& extras, rigfit_trial trial, const std::string& folder) {
  tune::Sources sources;
  tune::SourceFinder finder(folder, "", sources);
  for (const std::string& file : extras.sources.value_or(Strings{})) finder.add_script(absolute_path(file));
  const auto holder = extras.sources ? std::nullopt : file_holding(reinterpret_cast<const void*>(trial));
  if (holder) sources.programs.push_back(*holder);
  return sources;
}

JobRules rules_of(Value document, Goal goal) {
  document.set("metric", Value::Object{{"goal", name_of(goal)}});
  return JobRules(std::move(document));
}

Record tune_function(const rigfit_record* given, Value document, rigfit_trial trial, void* user,
                     const Listener& listener) {
  if (trial == nullptr) throw InputError(0, "the trial function is a null pointer");
  const Extras extras = in_file("job", [&] { return take_extras(document); });
  const bool is_for_an_app = document.find("app") != nullptr;
  const SharedMachine machine = up_to_the_moment(machine_of(given, listener), listener);
  if (!machine->probed_by) throw InputError(0, "a host from a file cannot be tuned for");
  const Host& host = machine->host;
  const Device& device = extras.device.empty() ? host.default_device() : host.pick(extras.device);
  Strings warnings;
  const Facts facts(host, device, extras.backend, machine->figures(warnings));
  if (!facts.backend || !host.can_use(device, *facts.backend))
    throw Error(Failure::machine, device.name + " cannot be used through that back end; see 'rigfit doctor'");
  tune::Job job{.name = "in-process", .file = "job", .folder = absolute_path("."), .document = std::move(document)};
  in_file(job.file, [&] { tune::JobReader{job, {&host, &facts}}.read_what_to_try(); });
  listener.warn_all(warnings);
  listener.warn_all(job.warnings);

  const auto folder = machine->store_folder();
  const auto warn = [&](const std::string& warning) { listener.warn(warning); };
  const auto cancelled = [&] { return listener.cancelled(); };
  if (is_for_an_app && !folder) warn("the result is not stored, as neither RIGFIT_HOME nor HOME is set");
  tune::PendingResult pending(job, rules_of(job.document, extras.goal), Value(),
                              is_for_an_app ? sources_of(extras, trial, job.folder) : tune::Sources{},
                              {host, facts, is_for_an_app ? folder : std::nullopt, warn, cancelled});

  tune::TuneOptions options{
      .goal = extras.goal, .budget = job.budget, .seed = job.seed, .margin = job.margin, .baseline = job.baseline};
  options.warn = warn;
  options.progress = [&](const tune::Progress& now) {
    listener.progress(now.done, now.total, now.confirming ? "confirming" : "searching");
  };
  tune::DeviceTurns turns({&device}, folder.value_or(""), warn, cancelled);
  CallbackRunner runner(trial, user, job.repeats, listener, turns);
  Tuning tuning = run_tuning(job.space, runner, options);
  pending.describe_in(tuning);
  if (!is_for_an_app) tuning.app.clear();
  tuning.unit = extras.unit;
  tuning.checks = extras.checks;
  try {
    pending.conclude(tuning);
  } catch (const Error& error) {
    warn(formatted("{}; the result is not stored", error.what()));
  }
  if (tuning.interrupted) throw Cancelled();
  return std::make_unique<rigfit_record>(without_secrets(encode(tuning)));
}

}  // namespace
}  // namespace rigfit::api

rigfit_status rigfit_tune(const rigfit_record* host, const char* job, rigfit_trial trial, void* user,
                          const rigfit_callbacks* callbacks, rigfit_record** result) {
  using namespace rigfit::api;
  return answer(result, [&] { return tune_function(host, json_object(job, "job"), trial, user, Listener(callbacks)); });
}
