#include "operations/core/resolve.hpp"
#include "cli/command.hpp"
#include "views/settings_summary.hpp"
#include "views/toml_text.hpp"
#include "views/variable_scripts.hpp"

namespace rigfit::cli {
namespace {

struct ResolveArguments {
  operations::ResolveRequest request;
  std::optional<std::string> format;
};

Options options_of(ResolveArguments& arguments) {
  return joined(options_of(arguments.request),
                {{"", "--format", &arguments.format, "FORMAT",
                  "text, json, toml, or the variables as sh, fish, ps1, cmd or dotenv"}});
}

std::string chosen_format(const ResolveArguments& arguments, bool wants_json) {
  std::string format = lowercase(arguments.format.value_or(wants_json ? "json" : "text"));
  Strings known = script_formats();
  known.insert(known.begin(), {"text", "json", "toml"});
  if (!has(known, format)) throw InputError(0, unknown_name("format", format, known));
  if (wants_json && format != "json") throw InputError(0, "--json and --format " + format + " contradict each other");
  return format;
}

ExitCode answer_resolve(ResolveArguments& arguments, Console& console) {
  const std::string format = chosen_format(arguments, console.wants_json());
  const bool explain = arguments.request.explain;
  const Settings settings = (*console.redaction)(run(arguments.request, console).settings);
  if (format == "text" || format == "json") {
    print(format == "json" ? json_document(encode(settings)) : settings_summary(settings, explain));
    return ExitCode::done;
  }
  if (explain) print_to_error(settings_summary(settings, true));
  Strings warnings;
  if (format != "toml" && settings.env.empty() && settings.warnings.empty())
    warnings.emplace_back("the settings have no variables; add an [env] table");
  print(format == "toml" ? toml_lines(settings.values, "") : variable_script(format, settings.env, warnings));
  console.warn_all(warnings);
  return ExitCode::done;
}

}  // namespace

Command resolve_command(Console& console) {
  return make_command("resolve", "Give the settings for this device, and say where each came from", console,
                      {console.json_option(), console.redact_option()}, answer_resolve);
}

}  // namespace rigfit::cli
