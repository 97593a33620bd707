#include "base/fields.hpp"
#include "base/json.hpp"
#include "cli/console.hpp"
#include "cli/host_options.hpp"
#include "cli/redaction.hpp"
#include "resolve/measured_winner.hpp"
#include "store/store_folder.hpp"
#include "views/host_summary.hpp"

namespace rigfit::cli {
namespace {

std::string tuned_choice(const Manifest& manifest, const Host& host, const Arguments& arguments) {
  const auto folder = store_folder();
  if (arguments.has("--host") || !folder) return {};
  Strings warnings;
  std::string winner = measured_winner(manifest.app, host, arguments.one("--device").value_or(""), *folder,
                                       {.settings_file = *arguments.one("MANIFEST")}, warnings);
  for (const std::string& warning : warnings) warn(warning);
  return winner;
}

ExitCode run(const Arguments& arguments) {
  Manifest manifest = load_manifest(*arguments.one("MANIFEST"));
  manifest.release = arguments.one("--expect-version").value_or(manifest.release);
  manifest.abi = arguments.one("--expect-abi").value_or(manifest.abi);
  const Host host = chosen_host(arguments);
  const Selection selection =
      select_runtime(manifest, host,
                     {arguments.one("--prefer").value_or(""), arguments.one("--device").value_or(""),
                      tuned_choice(manifest, host, arguments)});
  for (const std::string& warning : selection.warnings) warn(warning);
  Redaction redaction(arguments);
  redaction.learn(host);
  redaction.print(encode(selection), selection_summary(host, selection));
  return selection.selected ? ExitCode::done : ExitCode::negative;
}

}  // namespace

Command select_command() {
  using Takes = Option::Takes;
  return {"select", "Pick the runtime build that will work, and say why the others lose",
          with_host_options(
              {{"MANIFEST", Takes::one, "", "A rigfit manifest (TOML), or a mesh-llm catalogue or manifest (JSON)"},
               {"--prefer", Takes::one, "NAME", "Rank this runtime id or back end first; waives no check"},
               {"--device", Takes::one, "DEVICE", "Use this device: its position or id; 'all' pins none"},
               {"--expect-version", Takes::one, "VERSION", "Reject mesh-llm artifacts of another version"},
               {"--expect-abi", Takes::one, "ABI", "Reject mesh-llm artifacts of another ABI"}}),
          run};
}

}  // namespace rigfit::cli
