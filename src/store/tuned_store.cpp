#include "store/tuned_store.hpp"

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/fields.hpp"
#include "base/json.hpp"
#include "platform/files.hpp"
#include "store/damage.hpp"
#include "store/store_folder.hpp"

namespace rigfit {
namespace {

// Of one job in one folder, so that going back to an earlier version brings its result back.
constexpr size_t max_versions_kept = 8;

// Release 0.1 reads every file that ends in .json, and warns of a back end that it does not know.
std::string ending_for(const BackendInfo& backend) {
  return backend.shares_files_with_0_1 ? ".json" : formatted(".json.{}", backend.name);
}

bool is_result_file(const std::string& name) {
  return std::any_of(backend_table.begin(), backend_table.end(),
                     [&](const BackendInfo& backend) { return name.ends_with(ending_for(backend)); });
}

// Release 0.1 takes every dependency for a file, and a result for stale when one is not. It knew nothing of the package
// that `python -m` runs, so that is kept from it. One that the job lists must still make it refuse.
TunedResult as_stored(TunedResult result) {
  const auto is_for_0_1 = [](const Dependency& dependency) {
    return dependency.listed == true || !dependency.is(DependencyKind::package);
  };
  const auto others = std::stable_partition(result.depends.begin(), result.depends.end(), is_for_0_1);
  result.other_depends.assign(others, result.depends.end());
  result.depends.erase(others, result.depends.end());
  return result;
}

TunedResult read_result(const std::string& path) {
  TunedResult result = in_file(path, [&] { return decoded<TunedResult>(read_json_file(path)); });
  for (Dependency& dependency : std::exchange(result.other_depends, {}))
    result.depends.push_back(std::move(dependency));
  return result;
}

// Such a result could never apply here, so there is nothing to warn of.
bool is_of_unknown_backend(const std::string& path, const InputError& error) {
  if (error.kind() != InputError::Kind::unknown_value) return false;
  const Value record = read_json_file(path);
  const Value* backend = record.find("backend");
  return backend != nullptr && backend->is_text() && !parse_enum<Backend>(backend->text());
}

void sort_newest_first(std::vector<TunedResult>& results) {
  std::stable_sort(results.begin(), results.end(), [](const auto& a, const auto& b) { return a.is_newer_than(b); });
}

// Another project may run the same program under other rules, and keeps its own result.
bool is_predecessor(const TunedResult& old, const TunedResult& result) {
  const bool is_of_same_job = old.job_file == result.job_file || !path_exists(old.job_file);
  if (old.content.empty()) return is_of_same_job;
  if (old.content != result.content) return false;
  const auto same_section = [&](const auto& section) {
    return old.job_sections.contains(section.first) && old.job_sections.at(section.first) == section.second;
  };
  return is_of_same_job || (old.limit == result.limit &&
                            std::all_of(result.job_sections.begin(), result.job_sections.end(), same_section));
}

}  // namespace

std::string TunedStore::app_folder(const std::string& app) const {
  std::string readable = app.substr(0, 40);
  std::replace_if(
      readable.begin(), readable.end(), [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  return formatted("{}/tuned/{}-{}", folder_, readable, short_digest(app).substr(8));
}

std::string TunedStore::path_of(const TunedResult& result) const {
  return formatted("{}/{}{}", app_folder(result.app), result.id(), ending_for(info_of(result.backend)));
}

void TunedStore::quarantine_if_damaged(const TunedResult& result) const {
  Strings warnings;
  set_aside_if_damaged(
      path_of(result), [&] { read_result(path_of(result)); }, warnings);
  for (const std::string& warning : warnings) {
    if (warn_) warn_(warning);
  }
}

void TunedStore::put(const TunedResult& result) const {
  quarantine_if_damaged(result);
  create_store_part(folder_, "tuned");
  save_atomically(path_of(result), json_document(encode(as_stored(result))));
  size_t versions = 1;
  for (const TunedResult& old : with_key_of(result)) {
    if (old.id() == result.id()) continue;
    const bool is_other_version =
        old.folder == result.folder && old.job_file == result.job_file && old.command == result.command;
    if (is_predecessor(old, result) || (is_other_version && ++versions > max_versions_kept)) remove(old);
  }
}

void TunedStore::remove(const TunedResult& result) const {
  try {
    remove_file(path_of(result));
  } catch (const Error&) {
    if (!is_absent(path_of(result))) throw;  // else another process came first
  }
}

std::vector<TunedResult> TunedStore::with_key_of(const TunedResult& result) const {
  const std::string folder = app_folder(result.app);
  const std::string key = result.key();
  std::vector<TunedResult> results;
  for (const std::string& name : read_folder(folder)) {
    try {
      if (name.starts_with(key) && is_result_file(name)) results.push_back(read_result(folder + "/" + name));
    } catch (const InputError&) {
      continue;  // nothing serves it, and `list` names it
    }
  }
  sort_newest_first(results);
  return results;
}

std::vector<TunedResult> TunedStore::predecessors(const TunedResult& result) const {
  std::vector<TunedResult> results = with_key_of(result);
  std::erase_if(results, [&](const TunedResult& old) { return !is_predecessor(old, result); });
  return results;
}

std::vector<TunedResult> TunedStore::list(const std::string& app, Strings& warnings) const {
  Strings folders = {app_folder(app)};
  if (app.empty()) {
    folders = read_folder(folder_ + "/tuned");
    for (std::string& name : folders) name.insert(0, folder_ + "/tuned/");
    std::erase_if(folders, [](const std::string& path) { return path_exists(path) && !is_folder(path); });
  }
  std::vector<TunedResult> results;
  for (const std::string& folder : folders) {
    for (const std::string& name : read_folder(folder)) {
      const std::string path = folder + "/" + name;
      try {
        if (is_result_file(name)) results.push_back(read_result(path));
      } catch (const InputError& error) {
        if (is_absent(path)) continue;  // it was replaced just now
        if (!is_readable(path)) throw Error(Failure::machine, error.what());
        if (is_of_unknown_backend(path, error)) continue;
        warnings.push_back(formatted("{}; this tuned result is ignored", error.what()));
      }
    }
  }
  sort_newest_first(results);
  return results;
}

}  // namespace rigfit
