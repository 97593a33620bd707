#include "operations/trust.hpp"
#include "base/format.hpp"
#include "cli/command.hpp"

namespace rigfit::cli {
namespace {

std::string summary_of(const operations::TrustChange& change) {
  if (!change.is_trusted)
    return printable(change.file) + (change.was_trusted == true ? " is no longer trusted.\n" : " was not trusted.\n");
  const std::string variables = change.variables.empty() ? "no variable" : join(change.variables, ", ");
  return printable(formatted("{} is trusted until it changes. It sets {}.", change.file, variables)) + "\n";
}

ExitCode answer_trust(operations::TrustRequest& request, Console& console) {
  console.show(run(request, console), summary_of);
  return ExitCode::done;
}

}  // namespace

Command trust_command(Console& console) {
  return make_command("trust", "Let a settings file that is found from the working folder set a program's variables",
                      console, {console.json_option()}, answer_trust);
}

}  // namespace rigfit::cli
