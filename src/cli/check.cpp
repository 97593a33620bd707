#include "operations/check.hpp"
#include "cli/command.hpp"
#include "views/check_summary.hpp"

namespace rigfit::cli {
namespace {

ExitCode answer_check(operations::CheckRequest& request, Console& console) {
  const operations::CheckResult result = run(request, console);
  console.show(result.report, check_summary);
  if (result.misses_a_file) return ExitCode::bad_usage;
  return result.report.has_problems() ? ExitCode::negative : ExitCode::done;
}

}  // namespace

Command check_command(Console& console) {
  return make_command("check", "Validate settings files, jobs, manifests and records, without a GPU", console,
                      {console.json_option("Print the findings as JSON"), console.redact_option()}, answer_check);
}

}  // namespace rigfit::cli
