#include "operations/tune_function.hpp"

#include "base/cleanup.hpp"
#include "base/statistics.hpp"
#include "base/toml.hpp"
#include "platform/files.hpp"
#include "tune/device_turns.hpp"
#include "tune/search_and_store.hpp"

namespace rigfit::operations {
namespace {

class FunctionRunner final : public tune::Runner {
 public:
  FunctionRunner(const TuneFunctionRequest& request, int64_t repeats, Session& session, tune::DeviceTurns& turns)
      : request_(request), repeats_(repeats), session_(session), turns_(turns) {}

  Trial run(const Value& config, std::optional<double> /*best*/) override {
    std::vector<double> figures;
    while (std::ssize(figures) < repeats_) {
      Trial trial = run_once(config);
      if (!trial.value) return trial;
      figures.push_back(*trial.value);
    }
    return {config, estimate_median(figures).median};
  }

  Trial rerun(const Value& config, const std::string& /*confirmation*/, int64_t /*ordinal*/) override {
    return run_once(config);
  }

 private:
  [[nodiscard]] Trial run_once(const Value& config) const {
    session_.stop_if_cancelled();
    turns_.take();
    const Cleanup end_turn([this] { turns_.give_back(); });
    Trial trial = request_.trial(config);
    session_.stop_if_cancelled();
    return trial;
  }

  const TuneFunctionRequest& request_;
  int64_t repeats_;
  Session& session_;
  tune::DeviceTurns& turns_;
};

// What a job file says elsewhere, or leaves to the command line.
struct Extras {
  DeviceChoice target;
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
  fields.optional("device", extras.target.device);
  fields.optional("backend", extras.target.backend);
  fields.optional("goal", extras.goal);
  fields.optional("unit", extras.unit);
  fields.optional("checks", extras.checks);
  fields.optional("sources", extras.sources);
  std::erase_if(job.members(), [&](const Value::Member& member) { return has(own, member.key); });
  return extras;
}

// The code that is tuned: the files that a binding names, or else the program or library that holds the function.
tune::Sources sources_of(const Extras& extras, const std::optional<std::string>& program, const std::string& folder) {
  tune::Sources sources;
  tune::SourceFinder finder(folder, "", sources);
  for (const std::string& file : extras.sources.value_or(Strings{})) finder.add_script(absolute_path(file));
  if (program && !extras.sources) sources.programs.push_back(*program);
  return sources;
}

JobRules rules_of(Value document, Goal goal) {
  document.set("metric", Value::Object{{"goal", name_of(goal)}});
  return JobRules(std::move(document));
}

}  // namespace

Tuning run(const TuneFunctionRequest& request, Session& session) {
  tune::Job job{.name = "in-process", .file = "job", .folder = absolute_path("."), .document = request.job};
  const Extras extras = in_file(job.file, [&] { return take_extras(job.document); });
  const bool is_for_an_app = job.document.find("app") != nullptr;
  const SharedMachine machine = live_machine({}, session, "tuned for");
  const Host& host = machine->host;
  const Facts facts = facts_for(extras.target, host, *machine, {}, session);
  in_file(job.file, [&] { tune::JobReader{job, {&host, &facts}}.read_what_to_try(); });
  job.goal = extras.goal;
  job.unit = extras.unit;
  session.warn_all(job.warnings);

  const auto store = machine->store_folder();
  if (is_for_an_app && !store) session.warn("the result is not stored, as neither RIGFIT_HOME nor HOME is set");
  tune::PendingResult pending(
      job, rules_of(job.document, job.goal), Value(),
      is_for_an_app ? sources_of(extras, request.program, job.folder) : tune::Sources{},
      {host, facts, is_for_an_app ? store : std::nullopt, session.warner(), session.canceller()});
  tune::DeviceTurns turns({host.find(facts.device_id)}, store.value_or(""), session.warner(), session.canceller());
  FunctionRunner runner(request, job.repeats, session, turns);

  tune::TuningSteps steps;
  steps.search = [&](const tune::TuneOptions& options) { return run_tuning(job.space, runner, options); };
  steps.complete = [&](Tuning& tuning) {
    if (!is_for_an_app) tuning.app.clear();
    tuning.checks = extras.checks;
  };
  steps.may_go_unstored = true;
  tune::TuneOptions options;
  connect(options, job.unit, session);
  Tuning tuning = search_and_store(job, pending, steps, options);
  if (tuning.interrupted) throw Cancelled();
  return tuning;
}

}  // namespace rigfit::operations
