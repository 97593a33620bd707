#include <algorithm>

#include "cli/command.hpp"
#include "cli/one_line_job.hpp"
#include "operations/tune_job.hpp"
#include "views/tuning_views.hpp"

namespace rigfit::cli {
namespace {

struct TuneArguments {
  operations::TuneJobRequest request;
  OneLineJob one_line;
};

Options options_of(TuneArguments& arguments) {
  return joined(options_of(arguments.request), options_of(arguments.one_line));
}

ExitCode answer_tune(TuneArguments& arguments, Console& console) {
  operations::TuneJobRequest& request = arguments.request;
  if (!request.job && !request.replay) {
    request.job.emplace().fields = document_of(arguments.one_line);
  } else if (const auto flag = first_flag_given(arguments.one_line)) {
    throw InputError(0, *flag + " belongs to the one-line form, which has no job file or table");
  }
  const operations::TuneJobResult result = run(request, console);
  console.end_progress();
  for (const std::string& path : result.saved_as) print_to_error("The record is " + printable(path) + "\n");
  const std::vector<Tuning>& tunings = result.table.contexts;
  if (result.lists_contexts) {
    console.show(result.table, table_summary);
  } else {
    console.show(tunings.back(), tuning_summary);
  }
  if (result.out_failure) throw Error(*result.out_failure);
  if (console.wants_json()) console.warn_all(result.cautions());  // the summary has them

  if (result.was_interrupted()) return ExitCode::interrupted;
  const auto has_winner = [](const Tuning& tuning) { return tuning.best.has_value(); };
  return std::all_of(tunings.begin(), tunings.end(), has_winner) ? ExitCode::done : ExitCode::negative;
}

}  // namespace

Command tune_command(Console& console) {
  return make_command(
      "tune", "Find the fastest configuration that still gives the right answer", console,
      {console.json_option("Print the record as JSON"), console.quiet_option(), console.redact_option()}, answer_tune);
}

}  // namespace rigfit::cli
