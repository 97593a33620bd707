// Reads what a job runs.

#include "base/encoding.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/toml.hpp"
#include "platform/files.hpp"
#include "resolve/value_files.hpp"
#include "tune/job.hpp"
#include "tune/kernel/section.hpp"
#include "tune/kernel/t1.hpp"

namespace rigfit::tune {
namespace {

double seconds_or(const Value* value, double fallback) { return value != nullptr ? seconds_in(*value) : fallback; }

void read_programs(const JobReader& reader) {
  Job& job = reader.job;
  const Value& command = job.document.at("command");
  refuse_unknown_keys(command, {"run", "prepare", "warmup", "env", "timeout", "outputs"});
  job.run = reader.command(command.at("run"));
  if (const Value* prepare = command.find("prepare")) job.prepare = reader.command(*prepare);
  if (const Value* warmup = command.find("warmup")) {
    job.warmup = warmup->integer();
    if (job.warmup < 0) throw InputError(warmup->line(), "'warmup' is a number of runs, from 0");
  }
  job.env = reader.variables(command.find("env"));
  job.timeout = seconds_or(command.find("timeout"), job.timeout);
  job.outputs = reader.texts(command.find("outputs"));
  const Value* server = job.document.find("server");
  if (server == nullptr) return;
  refuse_unknown_keys(*server, {"run", "ready", "ready_command", "timeout"});
  job.server = reader.command(server->at("run"));
  job.ready_timeout = seconds_or(server->find("timeout"), job.ready_timeout);
  if (const Value* question = server->find("ready_command")) job.ready_command = reader.command(*question);
  if (const Value* ready = server->find("ready"))
    static_cast<void>(Pattern(job.ready_pattern = ready->text(), ready->line()));
  if (job.ready_pattern.empty() && job.ready_command.empty())
    throw InputError(server->line(), "a server needs 'ready' or 'ready_command'");
}

void read_sections(Job& job, const JobTarget& target) {
  const Value& document = job.document;
  refuse_unknown_keys(document, {"app", "name", "depends", "secrets", "context", "contexts", "kernel", "space",
                                 "baseline", "search", "command", "server", "metric", "limit", "gate"});
  JobReader reader{job, target};
  reader.read_what_to_try();
  const Value* kernel = document.find("kernel");
  if (kernel == nullptr) read_programs(reader);
  for (const char* section : {"command", "server", "metric", "limit", "gate"}) {
    if (kernel != nullptr && document.find(section) != nullptr)
      throw InputError(document.at(section).line(),
                       formatted("[{}] is for commands, and does not go with [kernel]", section));
  }
  reader.read_checks();
  if (job.gates.need_reference() && !job.baseline)
    throw InputError(document.at("gate").line(), "this gate compares with the baseline, but the job has none");
  const bool is_measured = !job.metric.regex && !job.metric.pointer;
  job.gates.is_default = kernel == nullptr && is_measured && !job.gates.any() && !job.gates.is_waived;
  if (kernel == nullptr) return;
  job.timeout = seconds_or(kernel->find("timeout"), job.timeout);
  job.kernel = std::make_shared<KernelSection>(reader);
}

}  // namespace

Value load_job_document(const std::string& file, Strings& warnings) {
  return in_file(file, [&] {
    const std::string text = normalise_text(read_file(file));
    if (!is_json_file(file, text)) return parse_toml(text);
    Strings unmapped;
    Value document = job_from_t1(parse_t1(text), unmapped);
    for (const std::string& note : unmapped) warnings.push_back(formatted("{}: {}", file, note));
    return document;
  });
}

Job read_job(Value document, const std::string& file, const JobTarget& target) {
  const std::string file_name = file_name_of(file);
  Job job{.name = file_name.substr(0, file_name.rfind('.')),
          .file = file,
          .has_file = !file.empty(),
          .folder = absolute_path(parent_of(file)),
          .document = std::move(document)};
  in_file(file, [&] { read_sections(job, target); });
  return job;
}

}  // namespace rigfit::tune
