#include "operations/promote.hpp"
#include "cli/command.hpp"

namespace rigfit::cli {
namespace {

ExitCode answer_promote(operations::PromoteRequest& request, Console& console) {
  const std::string text = run(request, console);
  if (text.empty()) return ExitCode::negative;
  if (!request.out) print(text);
  return ExitCode::done;
}

}  // namespace

Command promote_command(Console& console) {
  return make_command("promote", "Turn tuning records into recipes and class defaults", console,
                      {console.redact_option()}, answer_promote);
}

}  // namespace rigfit::cli
