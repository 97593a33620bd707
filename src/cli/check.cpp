#include "base/encoding.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/toml.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/redaction.hpp"
#include "model/record_file.hpp"
#include "model/record_secrets.hpp"
#include "model/tuned.hpp"
#include "platform/files.hpp"
#include "resolve/lint.hpp"
#include "resolve/resolver.hpp"
#include "resolve/settings_file.hpp"
#include "select/mesh_llm.hpp"
#include "tune/contexts.hpp"
#include "tune/job.hpp"
#include "views/settings_summary.hpp"
#include "views/table.hpp"

namespace rigfit::cli {
namespace {

struct Report {
  std::string file;
  std::string kind = "file";
  LintFindings findings;
  std::vector<std::pair<std::string, Settings>> hosts;
};

void check_job(Report& report) {
  report.kind = "job";
  Strings warnings;
  Value document = tune::load_job_document(report.file, warnings);
  std::vector<Value> contexts = tune::take_contexts(document);
  contexts.resize(std::max<size_t>(1, contexts.size()));
  for (const Value& context : contexts) {
    for (const std::string& warning : tune::read_job(document, report.file, {.listed_context = context}).warnings)
      add_once(warnings, warning);
  }
  for (const std::string& warning : warnings) report.findings.warnings.emplace_back(0, warning);
}

void check_json(Report& report) {
  const Value document = read_outline(report.file, {"KernelSpecification", "artifacts", "runtime"});
  const Value* format = document.find("format");
  if (document.find("KernelSpecification") != nullptr) return check_job(report);
  if (format == nullptr && (document.find("artifacts") != nullptr || document.find("runtime") != nullptr)) {
    report.kind = "manifest";
    load_manifest(report.file);
  } else if (format != nullptr && *format == Value("rigfit.tuned")) {
    report.kind = "tuned result";
    decoded<TunedResult>(read_json_file(report.file));
  } else if (format != nullptr && has({"rigfit.tuning", "rigfit.tuning_table"}, plain_text(*format))) {
    report.kind = "tuning";
    load_tunings(report.file);
  } else if (format != nullptr && *format == Value("rigfit.settings")) {
    report.kind = "resolved settings";
    decoded<Settings>(read_json_file(report.file));
  } else {
    report.kind = format != nullptr && *format == Value("rigfit.profile") ? "profile" : "host";
    load_machine(report.file);
  }
}

// Null for JSON and CBOR.
Value toml_in(const std::string& file) {
  std::string text = read_file(file);
  if (is_cbor(text)) return {};
  text = normalise_text(text);
  return is_json_file(file, text) ? Value() : parse_toml(text);
}

void check_file(Report& report) {
  const Value document = toml_in(report.file);
  if (document.is_null()) return check_json(report);
  if (const Value* runtimes = document.find("runtime"); runtimes != nullptr && runtimes->is_array()) {
    report.kind = "manifest";
    manifest_from_toml(document);
  } else if (document.find("space") != nullptr || document.find("command") != nullptr) {
    check_job(report);
  } else if (is_settings_file(document)) {
    report.kind = "settings";
    report.findings = lint_settings(report.file, read_file);
  } else {
    report.kind = "plain values";
    ValueFiles(read_file).load(report.file);
  }
}

void resolve_for_hosts(const std::string& folder, const Strings& context, Report& report) {
  Policy policy;
  try {
    policy = load_policy(report.file, read_file);
  } catch (const InputError&) {
    return;  // it is among the findings already
  }
  for (const std::string& name : list_folder(folder)) {
    if (!lowercase(name).ends_with(".json")) continue;
    try {
      const Profile machine = load_machine(folder + "/" + name);
      const Resolver resolver(policy, Facts(machine.host, machine.host.default_device(), {}, machine.measurements));
      const Settings& settings =
          report.hosts.emplace_back(name, resolver.resolve(resolver.parse_context(context))->answer(false)).second;
      for (const std::string& warning : settings.warnings) report.findings.warnings.emplace_back(0, warning, name);
    } catch (const InputError& error) {
      if (!error.has_file()) throw;
      report.findings.problems.push_back(
          error.file() == report.file
              ? InputError(error.line(), formatted("{} (for {})", error.cause(), name), report.file)
              : error);
    }
  }
  if (report.hosts.empty() && report.findings.problems.empty())
    throw InputError(0, "--hosts: there is no .json file in " + folder);
}

std::string hosts_table(const Report& report) {
  KeyTable all;
  for (const auto& [name, settings] : report.hosts) {
    for (const auto& [key, source] : settings.sources) all.add(key);
  }
  const Strings& keys = all.names();
  Strings header = {"host", "device", "matched"};
  header.insert(header.end(), keys.begin(), keys.end());
  Table table(std::string(header.size(), 'l'));
  table.add(header);
  for (const auto& [name, settings] : report.hosts) {
    Strings row = {name, settings.identity.at("name").text(), join(matched_entries(settings), ", ")};
    const size_t first = row.size();
    row.resize(header.size(), "-");
    for (const auto& [key, value] : settings.values.members()) row[first + all.find(key).value()] = json_line(value);
    table.add(row);
  }
  return report.hosts.empty() ? "" : "\n" + table.text("");
}

std::string as_text(const Report& report) {
  std::string text;
  for (const InputError& problem : report.findings.problems) text += printable(problem.what()) + "\n";
  for (const InputError& warning : report.findings.warnings) text += "warning: " + printable(warning.what()) + "\n";
  if (report.findings.problems.empty()) text += printable(formatted("{}: ok ({})", report.file, report.kind)) + "\n";
  return text + hosts_table(report);
}

Value as_record(const Report& report) {
  const auto listed = [](const std::vector<InputError>& errors) {
    Value::Array items;
    for (const InputError& error : errors)
      items.emplace_back(Value::Object{{"file", error.file()},
                                       {"line", error.line() > 0 ? Value(error.line()) : Value()},
                                       {"message", error.cause()}});
    return items;
  };
  Value record = Value::Object{{"file", report.file},
                               {"kind", report.kind},
                               {"problems", listed(report.findings.problems)},
                               {"warnings", listed(report.findings.warnings)}};
  Value hosts;
  for (const auto& [name, settings] : report.hosts) hosts.set(name, encode(settings));
  if (!hosts.is_null()) record.set("hosts", std::move(hosts));
  return record;
}

ExitCode run(const Arguments& arguments) {
  const auto hosts = arguments.one("--hosts");
  if (hosts && !is_folder(*hosts)) throw InputError(0, "--hosts: '" + *hosts + "' is not a folder");
  ExitCode outcome = ExitCode::done;
  std::string text;
  Value files = Value::Array{};
  for (const std::string& file : arguments.all("FILE")) {
    Report report{file};
    try {
      in_file(file, [&] { check_file(report); });
    } catch (const InputError& error) {
      report.findings.problems.push_back(error);
    }
    if (hosts && report.kind == "settings") resolve_for_hosts(*hosts, arguments.all("--context"), report);
    if (!report.findings.problems.empty())
      outcome = std::max(outcome, path_exists(file) && !is_folder(file) ? ExitCode::negative : ExitCode::bad_usage);
    text += as_text(report);
    files.items().push_back(as_record(report));
  }
  Redaction(arguments).print(without_secrets(record_of("rigfit.check", "files", files)), text);
  return outcome;
}

}  // namespace

Command check_command() {
  using Takes = Option::Takes;
  return {"check",
          "Validate settings files, jobs, manifests and records, without a GPU",
          {{"FILE", Takes::many, "", "The files to check"},
           {"--hosts", Takes::one, "DIR", "Show what each saved host or profile in this folder would get"},
           {"--context", Takes::many, "KEY=VALUE", "The context for --hosts"},
           {"--json", Takes::nothing, "", "Print the findings as JSON"},
           redact_option()},
          run};
}

}  // namespace rigfit::cli
