#include "operations/report.hpp"
#include "cli/command.hpp"

namespace rigfit::cli {
namespace {

ExitCode answer_report(operations::ReportRequest& request, Console& console) {
  const std::string out = request.out.value_or("rigfit-report.html");
  request.out = out;
  run(request, console);
  print_to_error("Wrote " + printable(out) + "\n");
  return ExitCode::done;
}

}  // namespace

Command report_command(Console& console) {
  return make_command("report", "Write profiles and tuning records as one HTML page that works offline", console,
                      {console.redact_option()}, answer_report);
}

}  // namespace rigfit::cli
