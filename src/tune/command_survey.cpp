#include "tune/command_survey.hpp"

#include <set>
#include <utility>

#include "base/format.hpp"
#include "platform/system.hpp"
#include "tune/command_line.hpp"
#include "tune/kernel/section.hpp"

namespace rigfit::tune {
namespace {

std::vector<Value> sample_of(const Job& job) {
  constexpr int draws = 256;
  std::vector<Value> configs = {job.baseline.value_or(job.space.first_config())};
  std::set<Point> points;
  Random random(0);
  for (int i = 0; i < draws; ++i) {
    const auto point = job.space.draw(random, 10'000);
    if (!point) break;
    points.insert(*point);
  }
  for (const Point& point : points) configs.push_back(job.space.config_at(point));
  return configs;
}

// With the context filled in, and each parameter left as {name}.
std::string with_context(const Job& job, const TextTemplate& text) {
  Value placeholder;
  std::string unused;
  return *text.fill(
      [&](const std::string& key) {
        return job.context.find(key) != nullptr ? job.context.find(key) : &(placeholder = "{" + key + "}");
      },
      unused);
}

}  // namespace

Sources sources_of(const Job& job) {
  if (job.kernel) return {.included = job.kernel->files};
  Sources sources;
  Strings outputs;
  std::map<std::string, SourceFinder> finders;  // by PATH
  for (const Value& config : sample_of(job)) {
    const CommandLine line(job, config, 0);
    const Invocation call = line.invocation();
    const std::string path =
        call.env.contains("PATH") ? call.env.at("PATH") : environment_variable("PATH").value_or("/usr/bin:/bin");
    SourceFinder& finder = finders.try_emplace(path, job.folder, path, sources).first->second;
    finder.add_python_path(call.env.contains("PYTHONPATH") ? call.env.at("PYTHONPATH")
                                                           : environment_variable("PYTHONPATH").value_or(""));
    if (const Strings prepare = line.fill_all(job.prepare); !prepare.empty()) {
      in_file(job.file, [&] { finder.add_command(prepare); });
      finder.expect_programs_to_be_built();
    }
    for (const Strings& command : {call.server, call.run, call.ready_command, line.fill_all(job.gates.checker)}) {
      if (!command.empty()) in_file(job.file, [&] { finder.add_command(command); });
    }
    for (const std::string& output : line.output_paths()) add_once(outputs, output);
  }
  // The caller's PATH would not find those of the job's own.
  if (finders.size() > 1 || job.env.contains("PATH")) {
    for (const std::string& program : std::exchange(sources.programs_on_path, {})) add_once(sources.scripts, program);
  }
  for (Strings* files : {&sources.scripts, &sources.other_code, &sources.data})
    std::erase_if(*files, [&](const std::string& file) { return has(outputs, file); });
  return sources;
}

Secrets secrets_of(const Job& job) {
  Secrets secrets(job.secret_names);
  const auto note = [&](const Templates& arguments, const std::map<std::string, TextTemplate>& variables) {
    Strings command;
    for (const TextTemplate& argument : arguments) command.push_back(with_context(job, argument));
    secrets.note_command(command);
    for (const auto& [name, text] : variables) secrets.note_variable(name, with_context(job, text));
  };
  for (const auto& [key, value] : job.context.members()) {
    if (value.is_text()) secrets.note_variable(key, value.text());
  }
  for (const Templates* command : {&job.prepare, &job.run, &job.server, &job.ready_command, &job.gates.checker})
    note(*command, job.env);
  for (const auto& [name, extras] : job.extras) note(extras.args, extras.env);

  constexpr int64_t max_checked = 1000;  // a longer list is a range of numbers
  for (const Parameter& parameter : job.space.parameters) {
    for (int64_t i = 0; i < std::min(parameter.domain.size(), max_checked); ++i) {
      const Value value = parameter.domain.at(i);
      if (!value.is_text() || value.text().size() < 8) continue;
      const bool is_named_so = secrets.is_secret(parameter.name, value.text()) && looks_random(value.text());
      if (!is_named_so && !secrets.is_in(value.text())) continue;
      throw InputError(value.line(),
                       formatted("a value of '{}' holds a secret, which every record would show; put that under "
                                 "the value's own 'env' or 'args'",
                                 parameter.name),
                       job.file);
    }
  }
  return secrets;
}

}  // namespace rigfit::tune
