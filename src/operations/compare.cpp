#include "operations/compare.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "fleet/before_after.hpp"
#include "fleet/survey.hpp"
#include "platform/files.hpp"

namespace rigfit::operations {
namespace {

bool names_folder(const RecordSource& source) { return !source.fields && is_folder(source.name); }

PairComparison compare_two(const CompareRequest& request, Session& session) {
  Profile before = request.profiles[0].profile();
  Profile after = request.profiles[1].profile();
  session.redaction->hide_names_of(names_of(request.profiles));
  session.redaction->learn(after);
  session.redaction->learn(before);
  PairComparison result;
  result.comparison = compare_profiles(before, after, request.threshold);
  result.comparison.old_file = request.profiles[0].name;
  result.comparison.new_file = request.profiles[1].name;
  if (!result.judged_anything()) result.comparison.warnings.emplace_back("no figure could be compared");
  session.warn_all(result.comparison.warnings);
  result.old_host = std::move(before.host);
  result.new_host = std::move(after.host);
  return result;
}

bool is_profile_name(const std::string& name) {
  return !name.starts_with('.') && (lowercase(name).ends_with(".json") || lowercase(name).ends_with(".cbor"));
}

RecordSources with_folders_listed(const RecordSources& given) {
  RecordSources sources;
  std::set<std::string> seen;  // a device listed twice would outvote others
  const auto add = [&](const RecordSource& source) {
    if (source.fields || seen.insert(real_path(source.name).value_or(source.name)).second) sources.push_back(source);
  };
  for (const RecordSource& source : given) {
    if (!names_folder(source)) {
      add(source);
      continue;
    }
    for (const std::string& name : list_folder(source.name)) {
      if (is_profile_name(name)) add({source.name + (source.name.ends_with('/') ? "" : "/") + name});
    }
  }
  return sources;
}

FleetSurvey compare_fleet(const CompareRequest& request, Session& session) {
  const RecordSources sources = with_folders_listed(request.profiles);
  const Strings names = names_of(sources);
  FleetSurvey survey = survey_profiles(
      names, [&](size_t position) { return sources[position].profile(); }, request.threshold, session.canceller());
  session.stop_if_cancelled();
  session.redaction->hide_names_of(names);
  for (const UnreadFile& file : survey.skipped) session.warn(file.reason + "; that file is skipped");
  if (survey.profiles == 0) throw InputError(0, "there is no profile to compare");
  session.redaction->learn(survey);
  session.warn_all(survey.warnings);
  return survey;
}

}  // namespace

bool PairComparison::judged_anything() const {
  return std::any_of(comparison.ratios.begin(), comparison.ratios.end(),
                     [](const FigureRatio& row) { return row.ratio && row.verdict != Drift::unjudged; });
}

Options options_of(CompareRequest& request) {
  return {
      {"profiles", "PROFILE", &request.profiles, "", "OLD NEW; or more profiles, or folders of them"},
      {"threshold", "--threshold", Share{&request.threshold}, "SHARE", "Ignore differences below this (default 5%)"},
      {"fleet", "--fleet", &request.fleet, "", "Look for outliers, also in one or two profiles"}};
}

CompareResult run(const CompareRequest& request, Session& session) {
  const RecordSources& given = request.profiles;
  if (request.fleet || given.size() > 2 || std::any_of(given.begin(), given.end(), names_folder))
    return compare_fleet(request, session);
  if (given.size() < 2) {
    throw InputError(
        0, formatted("give two profiles, more, or a folder; {} compares the devices of one", session.option("fleet")));
  }
  return compare_two(request, session);
}

}  // namespace rigfit::operations
