#include "operations/exec.hpp"
#include "base/format.hpp"
#include "cli/command.hpp"
#include "platform/process.hpp"

namespace rigfit::cli {
namespace {

ExitCode answer_exec(operations::ExecRequest& request, Console& console) {
  if (request.settings.command.empty()) throw InputError(0, "give the command after --");
  const operations::PreparedCommand prepared = run(request, console);
  const FailedStart failure =
      exec_program(prepared.command, EnvironmentChanges(prepared.env.begin(), prepared.env.end()));
  print_to_error(printable(formatted("rigfit: cannot run {}: {}", prepared.command.front(), failure.cause)) + "\n");
  return failure.not_found ? ExitCode::program_not_found : ExitCode::program_not_runnable;
}

}  // namespace

Command exec_command(Console& console) {
  return make_command("exec", "Run a program with those settings; with --device, pinned to that device", console, {},
                      answer_exec);
}

}  // namespace rigfit::cli
