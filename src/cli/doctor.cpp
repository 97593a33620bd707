#include "base/fields.hpp"
#include "base/json.hpp"
#include "cli/console.hpp"
#include "cli/host_options.hpp"
#include "cli/redaction.hpp"
#include "views/host_summary.hpp"

namespace rigfit::cli {
namespace {

ExitCode run(const Arguments& arguments) {
  const Host host = Redaction(arguments)(chosen_host(arguments));
  const std::vector<Problem> problems = diagnose(host);
  Stamp stamp = Stamp::now();
  if (arguments.has("--redact")) stamp.hostname.clear();
  print(arguments.has("--json") ? json_document(record_of("rigfit.diagnosis", "problems", encode(problems), stamp))
                                : problems_summary(host, problems));
  return problems.empty() ? ExitCode::done : ExitCode::negative;
}

}  // namespace

Command doctor_command() {
  return {"doctor", "Name each problem of this machine, with its evidence and fix", with_host_options({}), run};
}

}  // namespace rigfit::cli
