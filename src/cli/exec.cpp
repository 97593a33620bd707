#include "base/format.hpp"
#include "cli/console.hpp"
#include "cli/settings_options.hpp"
#include "expr/text_template.hpp"
#include "platform/terminal.hpp"
#include "probe/pinning.hpp"

namespace rigfit::cli {
namespace {

std::string without_nul(std::string text, const std::string& what) {
  if (text.find('\0') != std::string::npos) throw InputError(0, what + " cannot carry a NUL character");
  return text;
}

EnvironmentChanges variables_of(const Resolved& resolved, bool pin) {
  EnvironmentChanges variables;
  for (const auto& [name, value] : resolved.settings.env) variables[name] = without_nul(value, "the variable " + name);
  const Device& device = *resolved.host.find(resolved.settings.device);
  if (!pin || !device.is_gpu()) return variables;
  if (!resolved.backend || !resolved.host.can_use(device, *resolved.backend)) {
    throw Error(Failure::machine, formatted("{} cannot be used{}; see 'rigfit doctor'", device.name,
                                            resolved.backend ? " through " + name_of(*resolved.backend) : ""));
  }
  const Environment mask = pinning_variables(resolved.host, device, *resolved.backend);
  if (mask.empty())
    warn(formatted("{} has no variable that pins {}, so the program sees every device", name_of(*resolved.backend),
                   device.name));
  for (const auto& [name, value] : mask) variables[name] = value;
  return variables;
}

ExitCode run(const Arguments& arguments) {
  if (!arguments.has(trailing_command)) throw InputError(0, "give the command after --");
  const Resolved resolved = resolve_from(arguments, false);
  Strings command;
  for (const std::string& word : arguments.all(trailing_command)) {
    std::string missing;
    const auto filled = TextTemplate(word, resolved.keys, {})
                            .fill([&](const std::string& key) { return resolved.settings.values.find(key); }, missing);
    if (!filled) throw InputError(0, formatted("'{}' has no value for {}", missing, resolved.settings.device));
    command.push_back(without_nul(*filled, "an argument"));
  }
  const EnvironmentChanges variables = variables_of(resolved, arguments.one("--device").value_or("all") != "all");
  if (was_interrupted()) throw Cancelled();
  const FailedStart failure = exec_program(command, variables);
  print_to_error(printable(formatted("rigfit: cannot run {}: {}", command.front(), failure.cause)) + "\n");
  return failure.not_found ? ExitCode::program_not_found : ExitCode::program_not_runnable;
}

}  // namespace

Command exec_command() {
  std::vector<Option> options = with_settings_options(
      {{trailing_command, Option::Takes::many, "", "The program and its arguments, in which {key} is replaced"}});
  std::erase_if(options, [](const Option& option) { return option.name == "--json" || option.name == "--redact"; });
  return {"exec", "Run a program with those settings; with --device, pinned to that device", options, run};
}

}  // namespace rigfit::cli
