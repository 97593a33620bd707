#include "cli/settings_options.hpp"

#include <utility>

#include "base/cleanup.hpp"
#include "base/format.hpp"
#include "cli/console.hpp"
#include "cli/host_options.hpp"
#include "platform/terminal.hpp"
#include "resolve/lookup.hpp"
#include "store/profile_store.hpp"
#include "store/store_folder.hpp"

namespace rigfit::cli {

std::optional<Backend> chosen_backend(const Arguments& arguments) {
  const auto name = arguments.one("--backend");
  if (name && !parse_enum<Backend>(*name)) throw InputError(0, unknown_name("back end", *name, all_names<Backend>()));
  return name ? parse_enum<Backend>(*name) : std::nullopt;
}

std::vector<Option> with_settings_options(std::vector<Option> own) {
  using Takes = Option::Takes;
  own.insert(own.begin(), {"SETTINGS", Takes::one, "", "A settings file, or an app's name to look up"});
  own.insert(own.end(),
             {{"--context", Takes::many, "KEY=VALUE", "A value of the file's [context]"},
              {"--set", Takes::many, "KEY=VALUE", "Override a setting"},
              {"--device", Takes::one, "DEVICE", "Its position or id (default: the default device)"},
              {"--backend", Takes::one, "NAME", "The back end that conditions see (default: the device's best)"},
              {"--strict", Takes::nothing, "",
               "Fail on a missing override file or a store that cannot be read, instead of warning"}});
  return with_host_options(std::move(own));
}

Resolved resolve_from(const Arguments& arguments, bool explain) {
  SettingsRequest request{.settings = *arguments.one("SETTINGS"),
                          .device = arguments.one("--device").value_or(""),
                          .set = arguments.all("--set"),
                          .strict = arguments.has("--strict")};
  request.backend = chosen_backend(arguments);
  request.cancelled = was_interrupted;
  if (arguments.values.contains(trailing_command)) request.caller = {arguments.all(trailing_command), true};
  if (!arguments.has("--host")) request.store_folder = store_folder();
  Settings settings;
  request.first_use = [&](const Resolver& resolver) {
    settings = resolver.resolve(resolver.parse_context(arguments.all("--context")))->answer(explain);
  };

  Strings warnings;
  const Cleanup print_warnings([&] {  // also before an error, which they may explain
    for (const std::string& warning : warnings) warn(warning);
  });
  Profile machine = chosen_machine(arguments);
  if (!arguments.has("--host")) machine.measurements = saved_measurements(machine.host, warnings);
  if (request.strict && !warnings.empty()) throw Error(Failure::machine, std::exchange(warnings, {}).front());
  const auto resolver = open_settings(request, machine.host, machine.measurements, warnings);
  warnings.insert(warnings.end(), settings.warnings.begin(), settings.warnings.end());
  settings.warnings = warnings;
  return {std::move(machine.host), std::move(settings), resolver->facts().backend, resolver->policy().keys.names()};
}

}  // namespace rigfit::cli
