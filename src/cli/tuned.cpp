#include "operations/tuned.hpp"
#include "base/format.hpp"
#include "cli/command.hpp"
#include "views/tuned_views.hpp"

namespace rigfit::cli {
namespace {

struct TunedArguments {
  std::string action;
  operations::TunedRequest request;
};

Options options_of(TunedArguments& arguments) {
  return joined(Options{{"", "ACTION", &arguments.action, "", "list, show or remove"}}, options_of(arguments.request));
}

ExitCode answer_tuned(TunedArguments& arguments, Console& console) {
  const std::string& action = arguments.action;
  if (const Strings actions = {"list", "show", "remove"}; !has(actions, action))
    throw InputError(0, unknown_name("action", action, actions));
  if (action != "list" && arguments.request.names.empty())
    throw InputError(0, formatted("'tuned {}' needs a result's id or an app's name", action));
  arguments.request.remove = action == "remove";
  console.show(run(arguments.request, console), action == "show" ? tuned_details : tuned_table);
  return ExitCode::done;
}

}  // namespace

Command tuned_command(Console& console) {
  return make_command("tuned", "List, show or remove this machine's tuned results", console,
                      {console.json_option("Print the results as JSON"), console.redact_option()}, answer_tuned);
}

}  // namespace rigfit::cli
