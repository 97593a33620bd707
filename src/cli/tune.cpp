#include <algorithm>
#include <set>

#include "base/encoding.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "cli/console.hpp"
#include "cli/host_options.hpp"
#include "cli/one_line_job.hpp"
#include "cli/out_file.hpp"
#include "cli/redaction.hpp"
#include "cli/settings_options.hpp"
#include "fleet/task.hpp"
#include "platform/files.hpp"
#include "resolve/resolver.hpp"
#include "store/store_folder.hpp"
#include "tune/contexts.hpp"
#include "tune/kernel/section.hpp"
#include "tune/replay.hpp"
#include "tune/session.hpp"
#include "views/tuning_views.hpp"

namespace rigfit::cli {
namespace {

int64_t integer_flag(const Arguments& arguments, const std::string& flag, int64_t least, int64_t fallback) {
  const auto number = arguments.has(flag) ? parse_integer(*arguments.one(flag)) : fallback;
  if (!number || (arguments.has(flag) && *number < least))
    throw InputError(0, formatted("{} takes a whole number from {}", flag, least));
  return *number;
}

tune::TuneOptions options_from(const Arguments& arguments, int64_t budget, int64_t seed,
                               const Value& context = Value::Object{}) {
  tune::TuneOptions options{.budget = integer_flag(arguments, "--budget", 1, budget),
                            .seed = integer_flag(arguments, "--seed", 0, seed),
                            .warn = warn};
  if (const auto prior = arguments.one("--prior")) {
    const std::vector<Tuning> records = load_tunings(*prior);
    const Tuning* nearest = tune::nearest_tuning(records, context);
    if (!records.empty()) options.prior = nearest != nullptr ? *nearest : records.front();
  }
  return options;
}

Tuning replay(const Arguments& arguments) {
  const auto named = arguments.one("--parameters");
  tune::Replay table(*arguments.one("--replay"), named ? split(*named, ',') : Strings{});
  for (const std::string& warning : table.warnings()) warn(warning);
  tune::TuneOptions options = options_from(arguments, tune::TuneOptions{}.budget, 0);
  options.is_noisy = false;
  Tuning tuning = run_tuning(table.space(), table, options);
  tuning.job = file_name_of(*arguments.one("--replay"));
  tuning.unit = "s";
  return tuning;
}

// A kernel's language narrows the choice, down to a software device if need be.
Facts facts_for(const Arguments& arguments, const Host& host, const std::vector<Backend>& language) {
  const std::string choice = arguments.one("--device").value_or("");
  const bool is_free = choice.empty() || choice == "all";
  std::vector<const Device*> devices = {is_free ? &host.default_device() : &host.pick(choice)};
  for (const bool gpus : {true, false}) {
    for (const Device& device : host.devices) {
      if (is_free && device.is_gpu() == gpus) devices.push_back(&device);
    }
  }
  Strings warnings;
  const std::vector<Measurement> figures = saved_measurements(host, warnings);
  for (const std::string& warning : warnings) warn(warning);
  const std::optional<Backend> named = chosen_backend(arguments);
  if (language.empty()) return {host, *devices.front(), named, figures};
  if (named && std::count(language.begin(), language.end(), *named) == 0)
    throw InputError(0, formatted("--backend: this kernel is written for {}", name_of(language.front())));
  for (const Device* device : devices) {
    for (const Backend backend : language) {
      if (named.value_or(backend) == backend && host.can_use(*device, backend))
        return {host, *device, backend, figures};
    }
  }
  const Backend wanted = named.value_or(language.front());
  const std::string reason = host.state(wanted).reason;
  throw Error(Failure::machine,
              formatted("this kernel needs {}, which {}{}", name_of(wanted),
                        is_free ? "reaches no device here" : "does not reach " + devices.front()->name,
                        reason.empty() ? "" : ": " + reason));
}

Tuning tune_one(const Arguments& arguments, const tune::Job& job, const tune::SessionSetup& setup,
                const Tuning* neighbour) {
  tune::TuneOptions options = options_from(arguments, job.budget, job.seed, job.context);
  if (neighbour != nullptr) options.prior = *neighbour;
  std::optional<ProgressBar> bar(std::in_place);
  std::string shown;
  options.progress = [&](const tune::Progress& now) {
    std::string text = now.confirming     ? "confirming; "
                       : now.seconds_left ? formatted("{:.0f} s left; ", *now.seconds_left)
                                          : "";
    text += now.best != nullptr
                ? formatted("best {} at {}", metric_text(*now.best->value, job.unit), config_text(now.best->config))
                : "nothing has passed yet";
    if (!arguments.has("--quiet") && !(now.confirming && text == shown)) bar->show(now.done, now.total, shown = text);
  };
  tune::SessionResult result;
  try {
    result = tune_job(job, setup, options);
  } catch (const Cancelled&) {
    throw Cancelled();  // before the first trial
  }
  bar.reset();
  print_to_error("The record is " + printable(result.saved_as) + "\n");
  return std::move(result.tuning);
}

TuningTable tune_here(const Arguments& arguments, bool& is_table) {
  const std::string file = arguments.one("[JOB]").value_or("");
  Strings warnings;
  Value document = file.empty() ? one_line_job(arguments) : tune::load_job_document(file, warnings);
  for (const std::string& warning : warnings) warn(warning);
  const auto folder = store_folder();
  if (!folder)
    throw Error(Failure::machine, "there is nowhere to keep the journal, as neither RIGFIT_HOME nor HOME is set");
  const std::string choice = arguments.one("--device").value_or("");
  const Host host = this_host(choice);
  const Facts facts = facts_for(arguments, host, in_file(file, [&] { return tune::kernel_backends(document); }));

  std::vector<Value> contexts = in_file(file, [&] { return tune::take_contexts(document); });
  is_table = !contexts.empty();
  contexts.resize(std::max<size_t>(1, contexts.size()));
  const auto job_for = [&](const Value& context) {
    tune::Job job = tune::read_job(document, file, {&host, &facts, arguments.all("--context"), context});
    if (!is_valid_utf8(job.folder))
      throw InputError(0, "its name is not valid UTF-8, the only encoding that jobs and records hold", job.folder);
    if (arguments.has("--share")) job.task = task_name();
    return job;
  };
  // All are read first, so that a mistake in the last does not show hours later.
  std::set<std::string> seen;
  std::erase_if(contexts,
                [&](const Value& context) { return !seen.insert(canonical_json(job_for(context).context)).second; });
  const JobRules rules = file.empty() ? JobRules(document) : JobRules::of_file(file);
  const tune::SessionSetup setup{host,
                                 facts,
                                 rules,
                                 own_worker(),
                                 *folder,
                                 choice != "all",
                                 arguments.has("--fresh"),
                                 arguments.one("--share").value_or(""),
                                 arguments.seconds("--lease", 30)};
  TuningTable table{.stamp = Stamp::now()};
  double margin = 0;
  for (const Value& context : contexts) {
    const tune::Job job = job_for(context);
    margin = job.margin;
    table.contexts.push_back(tune_one(arguments, job, setup, tune::nearest_tuning(table.contexts, job.context)));
    if (table.contexts.back().interrupted) break;
  }
  table.crossovers = tune::crossovers_of(table.contexts, margin);
  return table;
}

ExitCode run(const Arguments& arguments) {
  if (arguments.has("[JOB]") && arguments.has("--replay")) throw InputError(0, "give a job or --replay, not both");
  if (arguments.has("--parameters") && !arguments.has("--replay"))
    throw InputError(0, "--parameters names the columns of a --replay table");
  for (const std::string& flag : one_line_flags()) {
    if (arguments.has(flag) && (arguments.has("[JOB]") || arguments.has("--replay")))
      throw InputError(0, flag + " belongs to the one-line form, which has no job file or table");
  }
  if (arguments.has("--share") && (arguments.has("--fresh") || arguments.has("--replay")))
    throw InputError(0, "--share goes with neither --replay nor --fresh; name a new folder to start afresh");
  if (is_one_of_several_tasks() && !arguments.has("--share"))
    warn("each task tunes alone; --share DIR would divide the work");
  std::optional<OutFile> out;
  if (arguments.has("--out")) {
    Strings inputs;
    for (const char* option : {"[JOB]", "--replay", "--prior"}) inputs.push_back(arguments.one(option).value_or(""));
    out.emplace(*arguments.one("--out"), tuning_kind, inputs);
  }
  bool is_table = false;
  const TuningTable table = Redaction(arguments)(
      arguments.has("--replay") ? TuningTable{.contexts = {replay(arguments)}} : tune_here(arguments, is_table));
  const Tuning& last = table.contexts.back();
  const Value record = is_table ? encode(table) : encode(last);
  // Either may fail, and must not cost the other. Standard output does so without a word when its reader has gone.
  std::exception_ptr failure;
  try {
    if (out) out->write_record(record);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  print(arguments.has("--json") ? json_document(record) : is_table ? table_summary(table) : tuning_summary(last));
  if (failure) std::rethrow_exception(failure);
  if (arguments.has("--json") && last.checks.size() == 1)
    warn(formatted("there is no gate: only {} was checked", last.checks.front()));

  if (last.interrupted) return ExitCode::interrupted;
  return std::all_of(table.contexts.begin(), table.contexts.end(),
                     [](const Tuning& tuning) { return tuning.best.has_value(); })
             ? ExitCode::done
             : ExitCode::negative;
}

}  // namespace

Command tune_command() {
  using Takes = Option::Takes;
  return {
      "tune",
      "Find the fastest configuration that still gives the right answer",
      {{"[JOB]", Takes::one, "", "A job file, or a T1 file of Kernel Tuner or KTT"},
       {"--replay", Takes::one, "TABLE", "Search a CSV of parameters and time_ms instead; stores nothing"},
       {"--parameters", Takes::one, "A,B", "With --replay: the columns that are parameters; the rest are left out"},
       {"--budget", Takes::one, "N", "Try at most this many configurations (default 100)"},
       {"--seed", Takes::one, "N", "The same seed gives the same search"},
       {"--prior", Takes::one, "FILE", "Start from a tuning record, such as another device's"},
       {"--context", Takes::many, "KEY=VALUE", "A value of the job's [context]"},
       {"--device", Takes::one, "DEVICE", "Pin trials to this device; 'all' pins none"},
       {"--backend", Takes::one, "NAME", "The back end that the result is for (default: the device's best)"},
       {"--fresh", Takes::nothing, "", "Forget the finished trials"},
       {"--share", Takes::one, "DIR", "Divide the work with the other tasks that name this folder"},
       {"--lease", Takes::one, "TIME", "With --share: take over from a task that is silent this long (default 30s)"},
       {"--out", Takes::one, "FILE", "Also write the record here"},
       {"--json", Takes::nothing, "", "Print the record as JSON"},
       {"--quiet", Takes::nothing, "", "Show no progress"},
       redact_option(),
       {"-p", Takes::many, "KEY=A,B", "One-line form: a parameter and its values, or a range such as 1..16"},
       {"--baseline", Takes::many, "KEY=VALUE", "One-line form: what is used today"},
       {"--contains", Takes::many, "TEXT", "One-line form: the output must hold this"},
       {"--no-gate", Takes::nothing, "", "One-line form: let a timed command print other output than its baseline"},
       {"--secret", Takes::many, "NAME", "One-line form: keep this variable's or flag's value out of records too"},
       {"--metric", Takes::one, "REGEX", "One-line form: read the metric from the output, not the clock"},
       {"--energy", Takes::nothing, "", "One-line form: the metric is the joules that the device uses"},
       {"--max-energy", Takes::one, "JOULES", "One-line form: a trial that uses more cannot win"},
       {"--goal", Takes::one, "min|max", "One-line form: which way is better"},
       {"--timeout", Takes::one, "TIME", "One-line form: for each trial (default 60s)"},
       {"--app", Takes::one, "NAME", "One-line form: store the result under this name (default: the program's)"},
       {trailing_command, Takes::many, "", "One-line form: the program and its arguments, in which {key} is replaced"}},
      run};
}

}  // namespace rigfit::cli
