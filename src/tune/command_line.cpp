#include "tune/command_line.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "platform/files.hpp"

namespace rigfit::tune {

CommandLine::CommandLine(const Job& job, const Value& config, int port)
    : job_(job), config_(config), values_(job.context) {
  if (values_.find("port") == nullptr) values_.set("port", port);
  if (values_.find("task") == nullptr) values_.set("task", job.task);
  for (const auto& [key, value] : config.members()) values_.set(key, value);
}

std::optional<std::string> CommandLine::fill(const TextTemplate& text, bool for_regex) const {
  Value quoted;
  std::string missing;
  const auto value_of = [&](const std::string& key) {
    const Value* value = values_.find(key);
    return value != nullptr && for_regex ? &(quoted = Pattern::quoted(plain_text(*value))) : value;
  };
  return text.fill(value_of, missing);
}

Templates CommandLine::present(const Templates& arguments) const {
  Templates kept;
  bool after_flag = false;
  for (const TextTemplate& argument : arguments) {
    const auto filled = fill(argument);
    if (filled) kept.push_back(argument);
    if (!filled && after_flag && argument.parts().size() == 3 && argument.parts()[0].empty() &&
        argument.parts()[2].empty())
      kept.pop_back();
    after_flag = filled && argument.parts().size() == 1 && filled->starts_with('-');
  }
  return kept;
}

Strings CommandLine::fill_all(const Templates& arguments) const {
  Strings filled;
  for (const TextTemplate& argument : present(arguments)) filled.push_back(*fill(argument));
  return filled;
}

std::vector<const Extras*> CommandLine::extras() const {
  std::vector<const Extras*> found;
  for (const auto& [name, value] : config_.members()) {
    for (const std::string& key : {name, name + "=" + json_line(value)}) {
      if (job_.extras.contains(key)) found.push_back(&job_.extras.at(key));
    }
  }
  return found;
}

// Where there is a server, that is what is tuned, and the command is only its client.
Templates CommandLine::tuned_program() const {
  Templates arguments = job_.server.empty() ? job_.run : job_.server;
  for (const Extras* added : extras()) {
    if (added->program) arguments.front() = *added->program;
    arguments.insert(arguments.end(), added->args.begin(), added->args.end());
  }
  return arguments;
}

std::map<std::string, TextTemplate> CommandLine::variables() const {
  std::map<std::string, TextTemplate> all = job_.env;
  for (const Extras* added : extras()) {
    for (const auto& [name, text] : added->env) all.insert_or_assign(name, text);
  }
  std::erase_if(all, [&](const auto& variable) { return !fill(variable.second); });
  return all;
}

Invocation CommandLine::invocation() const {
  Invocation call{.run = fill_all(job_.server.empty() ? tuned_program() : job_.run),
                  .folder = job_.folder,
                  .timeout = job_.timeout,
                  .server = job_.server.empty() ? Strings{} : fill_all(tuned_program()),
                  .ready_pattern = job_.ready_pattern,
                  .ready_command = fill_all(job_.ready_command),
                  .ready_timeout = job_.ready_timeout};
  for (const auto& [name, text] : variables()) call.env[name] = *fill(text);
  if (call.run.empty()) throw InputError(0, "the command is empty for " + config_text(config_), job_.file);
  return call;
}

Strings CommandLine::output_paths() const {
  Templates outputs = job_.outputs;
  if (job_.gates.file) outputs.push_back(*job_.gates.file);
  Strings paths;
  for (const TextTemplate& output : outputs) {
    const auto name = fill(output);
    if (!name) continue;
    const std::string path = path_beside(job_.folder + "/", *name);
    const std::string real = is_folder(path) ? real_path(path).value_or(path) : "";
    if (!real.empty() &&
        (real_path(job_.folder).value_or("") + "/").starts_with(real.ends_with('/') ? real : real + "/"))
      throw InputError(0, formatted("the output '{}' is a folder that holds the job itself", *name), job_.file);
    add_once(paths, path);
  }
  return paths;
}

std::string CommandLine::keeping_parameters(const TextTemplate& text) const {
  std::string source;
  for (size_t i = 0; i < text.parts().size(); ++i) {
    const std::string& part = text.parts()[i];
    const bool stays = i % 2 == 1 && config_.find(part) != nullptr;
    source += stays ? "{" + part + "}"
                    : join(split(join(split(i % 2 == 0 ? part : plain_text(values_.at(part)), '{'), "{{"), '}'), "}}");
  }
  return source;
}

Strings CommandLine::keeping_parameters(const Templates& arguments) const {
  Strings sources;
  for (const TextTemplate& argument : present(arguments)) sources.push_back(keeping_parameters(argument));
  return sources;
}

Strings CommandLine::argument_templates() const { return keeping_parameters(tuned_program()); }
Strings CommandLine::prepare_templates() const { return keeping_parameters(job_.prepare); }

std::map<std::string, std::string> CommandLine::variable_templates() const {
  std::map<std::string, std::string> sources;
  for (const auto& [name, text] : variables()) {
    const bool is_of_the_trial = !job_.server.empty() && config_.find("port") == nullptr && has(text.parts(), "port");
    if (!is_of_the_trial) sources[name] = keeping_parameters(text);
  }
  return sources;
}

}  // namespace rigfit::tune
