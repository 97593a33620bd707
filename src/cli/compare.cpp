#include <algorithm>
#include <set>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/redaction.hpp"
#include "fleet/before_after.hpp"
#include "fleet/survey.hpp"
#include "platform/files.hpp"
#include "platform/terminal.hpp"
#include "views/comparison_summary.hpp"

namespace rigfit::cli {
namespace {

double threshold_of(const Arguments& arguments) {
  const std::string text(trim(arguments.one("--threshold").value_or("5%")));
  const double share = text.ends_with('%') ? parse_number(text.substr(0, text.size() - 1)).value_or(-1) / 100
                                           : parse_number(text).value_or(-1);
  if (!(share >= 0 && share < 1)) throw InputError(0, "--threshold takes a share below 1, such as 0.05 or 5%");
  return share;
}

ExitCode compare_two(const Strings& files, const Arguments& arguments) {
  const Profile before = load_profile(files[0]);
  const Profile after = load_profile(files[1]);
  Redaction redaction(arguments);
  redaction.hide_names_of(files);
  redaction.learn(after);
  redaction.learn(before);
  Comparison comparison = compare_profiles(before, after, threshold_of(arguments));
  comparison.old_file = files[0];
  comparison.new_file = files[1];
  const bool compared = std::any_of(comparison.ratios.begin(), comparison.ratios.end(),
                                    [](const FigureRatio& row) { return row.ratio && row.verdict != Drift::unjudged; });
  if (!compared) comparison.warnings.emplace_back("no figure could be compared");
  redaction.print(encode(comparison), comparison_summary(comparison, before.host, after.host));
  for (const std::string& warning : comparison.warnings) warn(warning);
  // A guard that compared nothing has not passed.
  return comparison.regressions > 0 ? ExitCode::negative : compared ? ExitCode::done : ExitCode::bad_usage;
}

Strings files_under(const Strings& paths) {
  Strings files;
  std::set<std::string> seen;  // a device listed twice would outvote others
  const auto add = [&](const std::string& file) {
    if (seen.insert(real_path(file).value_or(file)).second) files.push_back(file);
  };
  for (const std::string& path : paths) {
    if (!is_folder(path)) add(path);
    for (const std::string& name : is_folder(path) ? list_folder(path) : Strings{}) {
      if (!name.starts_with('.') && (lowercase(name).ends_with(".json") || lowercase(name).ends_with(".cbor")))
        add(path + (path.ends_with('/') ? "" : "/") + name);
    }
  }
  return files;
}

ExitCode run(const Arguments& arguments) {
  const Strings& paths = arguments.all("PROFILE");
  const bool has_folder = std::any_of(paths.begin(), paths.end(), is_folder);
  if (paths.size() == 2 && !has_folder && !arguments.has("--fleet")) return compare_two(paths, arguments);
  if (paths.size() == 1 && !has_folder && !arguments.has("--fleet"))
    throw InputError(0, "give two profiles, more, or a folder; --fleet compares the devices of one");
  const Strings files = files_under(paths);
  const FleetSurvey survey = survey_files(files, threshold_of(arguments), was_interrupted);
  if (was_interrupted()) return ExitCode::interrupted;
  for (const UnreadFile& file : survey.skipped) warn(file.reason + "; that file is skipped");
  if (survey.profiles == 0) throw InputError(0, "there is no profile to compare");
  Redaction redaction(arguments);
  redaction.hide_names_of(files);
  redaction.print(encode(survey), fleet_summary(survey));
  for (const std::string& warning : survey.warnings) warn(warning);
  return survey.outliers.empty() ? ExitCode::done : ExitCode::negative;
}

}  // namespace

Command compare_command() {
  using Takes = Option::Takes;
  return {"compare",
          "Compare an old and a new profile, or find the slow devices among many",
          {{"PROFILE", Takes::many, "", "OLD NEW; or more profiles, or folders of them"},
           {"--threshold", Takes::one, "SHARE", "Ignore differences below this (default 5%)"},
           {"--fleet", Takes::nothing, "", "Look for outliers, also in one or two profiles"},
           {"--json", Takes::nothing, "", "Print the comparison as JSON"},
           redact_option()},
          run};
}

}  // namespace rigfit::cli
