#include "resolve/freshness.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/fields.hpp"
#include "base/json.hpp"
#include "platform/files.hpp"
#include "store/packages.hpp"

namespace rigfit {
namespace {

// Release 0.1 noted only whole paths.
std::string folder_of(const TunedResult& result) {
  if (!result.content.empty()) return result.folder;
  if (!result.job_file.empty()) return parent_of(result.job_file);
  return result.depends.empty() ? "" : parent_of(result.depends.front().path);
}

std::vector<Dependency> named_dependencies(const TunedResult& result, const std::string& folder) {
  std::vector<Dependency> depends = result.depends;
  for (Dependency& file : depends) {
    if (result.content.empty() && file.path.starts_with(folder + "/")) file.name = file.path.substr(folder.size() + 1);
  }
  return depends;
}

bool moves_with_its_folder(const TunedResult& result) {
  return !result.job_file.empty() || std::any_of(result.depends.begin(), result.depends.end(), [](const auto& file) {
    return !file.name.empty() && !file.is(DependencyKind::package);
  });
}

// The settings file that a program in that folder would find under this name.
std::optional<std::string> settings_above(std::string folder, const std::string& file_name) {
  for (;; folder = parent_of(folder)) {
    if (auto file = real_path(folder + "/config/gpu/" + file_name)) return file;
    if (folder == parent_of(folder)) return std::nullopt;
  }
}

std::string place_of(const JudgedResult& judged) {
  return judged.folder ? judged.folder->path : folder_of(*judged.result);
}

// Of several results for one job and context, which come newest first.
JudgedResult speaker_among(std::vector<JudgedResult> rivals, const std::string& callers_command) {
  const auto prefer = [&](const auto& test) {
    if (std::any_of(rivals.begin(), rivals.end(), test)) std::erase_if(rivals, std::not_fn(test));
  };
  prefer([](const JudgedResult& rival) { return rival.for_other_hardware.empty(); });
  prefer(
      [&](const JudgedResult& rival) { return !callers_command.empty() && rival.result->command == callers_command; });
  prefer([](const JudgedResult& rival) { return rival.serves(); });
  prefer([](const JudgedResult& rival) { return rival.folder.has_value(); });
  JudgedResult newest = rivals.front();
  if (!newest.serves() || !moves_with_its_folder(*newest.result)) return newest;
  for (const JudgedResult& rival : rivals) {
    if (place_of(rival) == place_of(newest) || rival.result->values == newest.result->values) continue;
    newest.changes = {formatted("{} and {} have different results, and nothing tells which of them is asking",
                                place_of(newest), place_of(rival))};
    break;
  }
  return newest;
}

}  // namespace

std::string command_digest(const Strings& arguments) { return short_digest(json_line(encode(arguments))); }

const JobRules& Freshness::rules_in(const std::string& job_file) {
  if (!rules_.contains(job_file)) rules_.emplace(job_file, JobRules::of_file(job_file));
  return rules_.at(job_file);
}

std::string Freshness::change_of(const Dependency& dependency, const std::vector<Dependency>& all,
                                 const std::optional<FoundFolder>& folder) {
  if (!dependency.is(DependencyKind::package))
    return hashes_.change(dependency, whereabouts_.path_of(dependency, all, folder));
  std::string python = whereabouts_.named_in_command(file_name_of(dependency.python));
  if (dependency.python.empty() || python.empty()) python = dependency.python;
  for (const Dependency& other : all) {
    if (!dependency.python.empty() && other.path == dependency.python)
      python = whereabouts_.path_of(other, all, folder);
  }
  const auto [known, is_new] = package_changes_.try_emplace(join({dependency.name, dependency.hash, python}, "\n"));
  if (!is_new) return known->second;
  auto now = find_package(dependency.name, python);
  if (!now) now = package_at(dependency.path, dependency.name);
  if (!now) return known->second = formatted("the package {} is gone", dependency.name);
  if (now->version == dependency.hash) return {};
  return known->second =
             formatted("the package {} changed from {} to {}", dependency.name, dependency.hash, now->version);
}

std::string Freshness::why_for_other_program(const JudgedResult& judged, const std::string& tuned_in) const {
  const TunedResult& result = *judged.result;
  const Caller& caller = whereabouts_.caller();
  const bool is_at_hand = judged.folder && !judged.folder->is_beside;
  if (result.is_named_after_launcher == true) {
    const auto script = std::find_if(result.depends.begin(), result.depends.end(),
                                     [](const Dependency& file) { return file.is(DependencyKind::script); });
    const bool has_script = script != result.depends.end();
    if (caller.is_exec && command_digest(caller.command) != result.command &&
        (!has_script || whereabouts_.named_in_command(file_name_of(script->path)).empty()))
      return has_script ? "it was tuned for " + script->path : "it was tuned for another command";
    if (has_script && !script->name.empty() && !is_at_hand) return "it was tuned for " + script->path;
  }
  if (is_at_hand || caller.settings_file.empty() || !moves_with_its_folder(result)) return {};
  const auto its_settings = settings_above(tuned_in, file_name_of(caller.settings_file));
  if (!its_settings || its_settings == real_path(caller.settings_file)) return {};
  return formatted("it was tuned in {}, which has settings of its own", tuned_in);
}

JudgedResult Freshness::judge_alone(const TunedResult& result, const Host& host, const Facts& facts, Look look) {
  const Device& device = *host.find(facts.device_id);
  JudgedResult judged{&result, result.hardware.difference_from(Hardware::of(host, device))};
  if (judged.for_other_hardware.empty() && facts.backend && facts.backend != result.backend)
    judged.for_other_hardware = formatted("it was tuned for the {} back end", name_of(result.backend));
  if (!judged.for_other_hardware.empty()) return judged;

  const std::string tuned_in = folder_of(result);
  std::vector<Dependency> depends = named_dependencies(result, tuned_in);
  const std::string job_name = file_name_of(result.job_file);
  if (look == Look::near_caller) {
    judged.folder = whereabouts_.find_folder(tuned_in, depends, job_name, [&](const std::string& file) {
      try {
        return rules_in(file).app() == result.app || (rules_in(file).app().empty() && result.app == result.job);
      } catch (const InputError&) {
        return true;  // so that its fault is told
      }
    });
    if (std::string reason = why_for_other_program(judged, tuned_in); !reason.empty()) {
      judged.changes.push_back(std::move(reason));
      return judged;
    }
  }

  if (const std::string driver = host.driver_version(device, result.backend); driver != result.driver) {
    judged.changes.push_back(
        formatted("the driver changed from {} to {}", result.driver, driver.empty() ? "an unknown one" : driver));
  }
  // A job that has been deleted has changed nothing about what was measured.
  const std::string job_file = judged.folder ? path_under(judged.folder->path, job_name) : result.job_file;
  try {
    if (!job_name.empty() && !is_absent(job_file)) {
      for (const std::string& objection : rules_in(job_file).objections(result, facts, job_file))
        judged.changes.push_back(objection);
    }
  } catch (const InputError& error) {
    judged.changes.push_back(formatted("its job can no longer be read: {}", error.what()));
  }
  for (Dependency& dependency : depends) {
    if (look == Look::where_it_was && !dependency.is(DependencyKind::package)) dependency.name.clear();
  }
  for (const Dependency& dependency : depends) {
    if (std::string change = change_of(dependency, depends, judged.folder); !change.empty())
      judged.changes.push_back(std::move(change));
  }
  return judged;
}

std::vector<JudgedResult> Freshness::judge(const std::vector<TunedResult>& results, const Host& host,
                                           const Facts& facts) {
  std::vector<JudgedResult> all;
  std::map<std::string, FoundFolder> nearest;  // by job
  for (const TunedResult& result : results) {
    const auto& folder = all.emplace_back(judge_alone(result, host, facts, Look::near_caller)).folder;
    if (folder && (!nearest.contains(result.job) || folder->distance < nearest.at(result.job).distance))
      nearest[result.job] = *folder;
  }
  std::map<std::string, std::vector<JudgedResult>> rivals;
  for (JudgedResult& judged : all) {
    const TunedResult& result = *judged.result;
    const auto own = nearest.find(result.job);
    const bool is_farther = own != nearest.end() && place_of(judged) != own->second.path &&
                            (!judged.folder || judged.folder->distance > own->second.distance);
    if (judged.serves() && is_farther && moves_with_its_folder(result))
      judged.changes = {formatted("it was tuned in {}, and this is another project", folder_of(result))};
    rivals[result.job + canonical_json(result.context)].push_back(std::move(judged));
  }
  const Caller& caller = whereabouts_.caller();
  std::vector<JudgedResult> speakers;
  for (auto& [question, answers] : rivals)
    speakers.push_back(speaker_among(std::move(answers), caller.is_exec ? command_digest(caller.command) : ""));
  std::sort(speakers.begin(), speakers.end(), [](const auto& a, const auto& b) { return a.result < b.result; });
  return speakers;
}

Strings Freshness::changes_anywhere(const TunedResult& result, const Host& host, const Facts& facts) {
  Strings changes = judge_alone(result, host, facts, Look::where_it_was).changes;
  return changes.empty() || judge_alone(result, host, facts, Look::near_caller).serves() ? Strings{} : changes;
}

Strings Freshness::changes_of_recipe(const std::vector<Dependency>& depends) {
  const auto folder = whereabouts_.find_folder("", depends, "", {});
  Strings changes;
  for (const Dependency& dependency : depends) {
    if (std::string change = change_of(dependency, depends, folder); !change.empty())
      changes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace rigfit
