#include "operations/export.hpp"
#include "cli/command.hpp"

namespace rigfit::cli {
namespace {

ExitCode answer_export(operations::ExportRequest& request, Console& console) {
  const std::string bytes = run(request, console);
  if (!request.out) print(bytes);
  return ExitCode::done;
}

}  // namespace

Command export_command(Console& console) {
  return make_command("export", "Write a record in another format", console, {console.redact_option()}, answer_export);
}

}  // namespace rigfit::cli
