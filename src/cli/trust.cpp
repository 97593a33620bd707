#include "base/error.hpp"
#include "base/format.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "platform/files.hpp"
#include "resolve/lookup.hpp"
#include "store/store_folder.hpp"

namespace rigfit::cli {
namespace {

ExitCode run(const Arguments& arguments) {
  const auto store = store_folder();
  if (!store) throw Error(Failure::machine, "there is no store, as neither RIGFIT_HOME nor HOME is set");
  const std::string file = settings_file_named(*arguments.one("SETTINGS"));
  if (arguments.has("--revoke")) {
    const bool was_trusted = revoke_trust(*store, file);
    print(printable(file) + (was_trusted ? " is no longer trusted.\n" : " was not trusted.\n"));
    return ExitCode::done;
  }
  SettingsText text;
  Strings names;
  for (const auto& [name, value] : load_noting_text(file, read_file, text).env) names.push_back(name);
  trust(*store, text);
  print(printable(formatted("{} is trusted until it changes. It sets {}.", file,
                            names.empty() ? "no variable" : join(names, ", "))) +
        "\n");
  return ExitCode::done;
}

}  // namespace

Command trust_command() {
  return {"trust",
          "Let a settings file that is found from the working folder set a program's variables",
          {{"SETTINGS", Option::Takes::one, "", "The file, or an app's name to look up"},
           {"--revoke", Option::Takes::nothing, "", "Take the trust back"}},
          run};
}

}  // namespace rigfit::cli
