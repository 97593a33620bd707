#include "tune/job_run.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "fleet/task.hpp"
#include "probe/pinning.hpp"
#include "resolve/freshness.hpp"
#include "store/damage.hpp"
#include "store/store_folder.hpp"
#include "tune/apply_line.hpp"
#include "tune/command_runner.hpp"
#include "tune/command_survey.hpp"
#include "tune/journal_folder.hpp"
#include "tune/kernel/runner.hpp"
#include "tune/search_and_store.hpp"
#include "tune/shared_search.hpp"

namespace rigfit::tune {
namespace {

bool may_use_cpu(const Job& job) {
  return std::any_of(job.backend_of.begin(), job.backend_of.end(),
                     [](const auto& choice) { return choice.second == Backend::cpu; });
}

EnergyCounter energy_counter(const Job& job, const JobSetup& setup, const Device& device, const TuneOptions& options) {
  if (!setup.pin) throw InputError(0, "energy is counted on one device, so it does not go with the device 'all'");
  if (may_use_cpu(job) && device.is_gpu()) {
    throw InputError(
        0,
        formatted("only the energy of {} is counted, so the cpu back end would win unfairly; leave it out of "
                  "the 'values' of '{}'",
                  device.name, job.runtime_parameter),
        job.file);
  }
  return {device, setup.worker, options.warn};
}

// Tasks run in one folder, where each would remove and check the others' files.
void require_own_outputs(const Job& job) {
  Templates outputs = job.outputs;
  if (job.gates.file) outputs.push_back(*job.gates.file);
  for (const TextTemplate& output : outputs) {
    if (!has(output.parts(), "task"))
      throw InputError(0, "in a shared job, the name of each output file must hold {task}", job.file);
  }
}

std::string runtime_of(const Job& job, const Value& config) {
  return config.find(job.runtime_parameter) != nullptr ? plain_text(config.at(job.runtime_parameter)) : "";
}

std::unique_ptr<JournaledRunner> runner_for(const RunnerSetup& common, const std::string& folder, const JobSetup& setup,
                                            const TuneOptions& options) {
  const Job& job = common.job;
  const Device& device = *setup.host.find(setup.facts.device_id);
  const Backend backend = *setup.facts.backend;
  if (job.kernel)
    return std::make_unique<KernelRunner>(
        common, setup.worker, KernelSetup{device, setup.host.cpu(), backend, job.kernel->cache}, options.warn);
  const auto pinning = [&, backend](const Value& config) {
    const auto chosen = job.backend_of.find(runtime_of(job, config));
    return setup.pin ? pinning_variables(setup.host, device, chosen != job.backend_of.end() ? chosen->second : backend)
                     : Environment{};
  };
  auto runner =
      std::make_unique<CommandRunner>(common, References(folder, options.warn), setup.worker, pinning, options.warn);
  if (common.journal.entries().empty() && setup.shared_folder.empty()) runner->forget_reference();
  if (job.needs_energy()) runner->count_energy(energy_counter(job, setup, device, options));
  return runner;
}

std::vector<const Device*> devices_used(const Job& job, const JobSetup& setup) {
  std::vector<const Device*> devices = {setup.host.find(setup.facts.device_id)};
  for (const Device& device : setup.host.devices) {
    if (!setup.pin && device.is_gpu() && !setup.host.usable_backends(device).empty()) devices.push_back(&device);
  }
  if (may_use_cpu(job)) devices.push_back(&setup.host.cpu());
  return devices;
}

// What the job runs. Its checks are left out, so that a stricter run puts the earlier winner to the test.
Value command_of(const Job& job) {
  Value::Array parts;
  for (const char* section : {"command", "server"}) {
    for (const char* key : {"run", "env"}) {
      const Value* table = job.document.find(section);
      parts.push_back(table != nullptr && table->find(key) != nullptr ? table->at(key) : Value());
    }
  }
  if (job.kernel) parts.push_back(job.document.at("kernel"));
  if (!job.prepare.empty()) parts.push_back(job.document.at("command").at("prepare"));
  return parts;
}

std::vector<Dependency> other_inputs(const Sources& sources, PendingResult& pending) {
  std::vector<Dependency> files;
  for (const Strings* paths : {&sources.other_code, &sources.data}) {
    for (const std::string& path : *paths) {
      const std::vector<Dependency>& known = pending.result.depends;
      if (!is_readable(path) ||
          std::any_of(known.begin(), known.end(), [&](const auto& file) { return file.path == path; }))
        continue;
      files.push_back(pending.examined(path, paths == &sources.data ? DependencyKind::file : DependencyKind::script));
    }
  }
  return files;
}

bool is_named_after_program(const Job& job, const Sources& sources) {
  return !job.has_file && !sources.programs_on_path.empty() &&
         job.app == file_name_of(sources.programs_on_path.front());
}

// How `exec` is to run the winner.
void note_use(const Job& job, const JobSetup& setup, const Secrets& secrets, Tuning& tuning, TunedResult& result) {
  const Value& config = tuning.best->config;
  tuning.apply = apply_line(job, setup.host, setup.facts, setup.pin, config, secrets);
  result.runtime = runtime_of(job, config);
  if (job.kernel) return;
  const Strings arguments = exec_arguments(job, config);
  result.command = command_digest(arguments);
  if (!job.has_file && job.app == file_name_of(arguments.front()) && is_launcher(job.app))
    result.is_named_after_launcher = true;
  const CommandLine line(job, config, 0);
  for (const auto& [name, value] : line.invocation().env) tuning.env[name] = secrets.masked(value);
  for (const auto& [name, text] : line.variable_templates()) {
    if (secrets.is_in(text) || contains(tuning.env[name], secret_mask)) {
      result.secret_variables.push_back(name);
    } else {
      result.env[name] = text;
    }
  }
}

// The result rests on what `prepare` builds from, and not on its last product.
void drop_what_was_built(TunedResult& result) {
  std::erase_if(result.depends, [](const Dependency& file) {
    const bool is_run = file.is(DependencyKind::program) || file.is(DependencyKind::script);
    const auto status = file_status(file.path);
    return is_run && file.listed != true && (!status || status->modified_ns != file.modified_ns);
  });
}

void note_scripts(const Job& job, const Sources& sources, const JournalInputs& inputs, TunedResult& result) {
  for (const Dependency& file : inputs.files()) {
    if (!file.is(DependencyKind::script)) continue;
    result.depends.push_back(file);
    // A tool that is handed a script, as in `awk -f bench.awk`, is a launcher too.
    if (sources.programs.empty() && sources.scripts.empty() && is_named_after_program(job, sources))
      result.is_named_after_launcher = true;
  }
}

void warn_all(const Strings& warnings, const TuneOptions& options) {
  if (!options.warn) return;
  for (const std::string& warning : warnings) options.warn(warning);
}

void save_tuning(const std::string& path, const Tuning& tuning, const TuneOptions& options) {
  Strings warnings;
  set_aside_if_damaged(
      path, [&] { load_tuning(path); }, warnings);
  warn_all(warnings, options);
  save_atomically(path, json_document(encode(tuning)));
}

}  // namespace

JobResult run_job(const Job& job, const JobSetup& setup, TuneOptions options) {
  const Secrets secrets = secrets_of(job);
  const Sources sources = sources_of(job);
  const bool is_shared = !setup.shared_folder.empty();
  if (is_shared) require_own_outputs(job);
  PendingResult pending(job, setup.rules, command_of(job), sources,
                        {setup.host, setup.facts, setup.store_folder, options.warn, setup.worker.cancelled});

  create_store_part(setup.store_folder, "journals");
  const std::string folder = journal_folder(job, pending.result, setup);
  const std::string own_folder = is_shared ? folder + "/tasks/" + task_name() : folder;
  Strings warnings = job.warnings;
  Journal journal(own_folder, setup.fresh, warnings);
  JournalInputs inputs(
      own_folder, journal, pending.hashes(), [&] { return other_inputs(sources, pending); }, warnings);
  warn_all(warnings, options);
  DeviceTurns turns(devices_used(job, setup), setup.store_folder, options.warn, setup.worker.cancelled);
  const auto runner = runner_for({job, journal, inputs, turns, secrets, options.deadline}, folder, setup, options);

  const bool lacks_reference = job.gates.is_default && !job.baseline;
  // Others are held against the first configuration, so with it even the shortest search has one that passes.
  if (lacks_reference || (job.kernel && job.kernel->reference_origin == ReferenceOrigin::first))
    options.first = job.space.first_config();

  options.may_start_cold = !job.kernel && job.warmup == 0 && job.repeats == 1;

  TuningSteps steps;
  steps.secrets = secrets;
  steps.search = [&](const TuneOptions& complete) {
    if (!is_shared) return run_tuning(job.space, *runner, complete);
    WorkQueue queue(folder, setup.lease_seconds, complete.warn);
    return run_shared_tuning(job.space, *runner, complete, queue, setup.worker.cancelled);
  };
  steps.trials_so_far = [&] {
    std::vector<Trial> trials;
    for (const auto& [key, trial] : journal.entries()) trials.push_back(trial);
    return trials;
  };
  steps.complete = [&](Tuning& tuning) {
    if (lacks_reference) doubt_winner_without_baseline(tuning);
    tuning.unit = runner->unit();
    if (!job.prepare.empty()) drop_what_was_built(pending.result);
    tuning.checks = job.kernel ? job.kernel->checks() : describe_checks(job);
    tuning.gated = job.kernel ? job.kernel->has_gate() : job.gates.any() || job.gates.is_default;
    if (tuning.best && !tuning.interrupted) note_use(job, setup, secrets, tuning, pending.result);
    note_scripts(job, sources, inputs, pending.result);
  };
  JobResult result;
  result.tuning = search_and_store(job, pending, steps, options);
  result.saved_as = folder + "/tuning.json";
  save_tuning(result.saved_as, result.tuning, options);
  return result;
}

}  // namespace rigfit::tune
