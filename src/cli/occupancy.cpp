#include "operations/occupancy.hpp"
#include "cli/command.hpp"
#include "views/occupancy_views.hpp"

namespace rigfit::cli {
namespace {

ExitCode answer_occupancy(operations::OccupancyRequest& request, Console& console) {
  const operations::OccupancyResult result = run(request, console);
  console.show(result.record,
               [&](const OccupancyRecord&) { return occupancy_summary(*result.architecture, result.needs); });
  return ExitCode::done;
}

}  // namespace

Command occupancy_command(Console& console) {
  return make_command("occupancy", "Predict how many blocks of a kernel fit on a GPU's unit, and what limits them",
                      console, {console.json_option(), console.redact_option()}, answer_occupancy);
}

}  // namespace rigfit::cli
