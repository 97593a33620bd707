#include "base/fields.hpp"
#include "base/json.hpp"
#include "cli/console.hpp"
#include "cli/redaction.hpp"
#include "cli/settings_options.hpp"
#include "views/settings_summary.hpp"
#include "views/toml_text.hpp"
#include "views/variable_scripts.hpp"

namespace rigfit::cli {
namespace {

std::string chosen_format(const Arguments& arguments) {
  std::string format = lowercase(arguments.one("--format").value_or(arguments.has("--json") ? "json" : "text"));
  Strings known = script_formats();
  known.insert(known.begin(), {"text", "json", "toml"});
  if (!has(known, format)) throw InputError(0, unknown_name("format", format, known));
  if (arguments.has("--json") && format != "json")
    throw InputError(0, "--json and --format " + format + " contradict each other");
  return format;
}

ExitCode run(const Arguments& arguments) {
  const std::string format = chosen_format(arguments);
  const bool explain = arguments.has("--explain");
  const Resolved resolved = resolve_from(arguments, explain);
  Redaction redaction(arguments);
  redaction.learn(resolved.host);
  const Settings settings = redaction(resolved.settings);
  if (format == "text" || format == "json") {
    print(format == "json" ? json_document(encode(settings)) : settings_summary(settings, explain));
    return ExitCode::done;
  }
  if (explain) print_to_error(settings_summary(settings, true));
  Strings warnings;
  if (format != "toml" && settings.env.empty() && settings.warnings.empty())
    warnings.emplace_back("the settings have no variables; add an [env] table");
  print(format == "toml" ? toml_lines(settings.values, "") : variable_script(format, settings.env, warnings));
  for (const std::string& warning : warnings) warn(warning);
  return ExitCode::done;
}

}  // namespace

Command resolve_command() {
  using Takes = Option::Takes;
  return {
      "resolve", "Give the settings for this device, and say where each came from",
      with_settings_options(
          {{"--explain", Takes::nothing, "", "Show what each value beat, and why each other entry does not apply"},
           {"--format", Takes::one, "FORMAT", "text, json, toml, or the variables as sh, fish, ps1, cmd or dotenv"}}),
      run};
}

}  // namespace rigfit::cli
