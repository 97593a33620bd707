#include "tune/journal_folder.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/fields.hpp"
#include "base/json.hpp"
#include "platform/files.hpp"
#include "tune/kernel/section.hpp"

namespace rigfit::tune {
namespace {

// Release 0.1 saw only these, and named its journals by them.
bool was_always_watched(const Dependency& dependency) {
  return dependency.is(DependencyKind::file) || dependency.is(DependencyKind::program) || dependency.listed == true;
}

std::string job_digest(const Job& job, const TunedResult& conditions, const JobSetup& setup) {
  Value::Array parts = {conditions.key(), conditions.driver, job.folder, setup.pin ? setup.facts.device_id : "all"};
  // Like devices share their trials, and their numbering of them.
  if (!setup.shared_folder.empty()) {
    parts = {conditions.key(), conditions.driver, setup.pin, job.document.at("space"), encode(job.baseline)};
    if (const Value* search = job.document.find("search"); search != nullptr && search->find("constraints") != nullptr)
      parts.push_back(search->at("constraints"));
  }
  for (const char* section : {"command", "server", "metric", "limit", "gate"})
    parts.push_back(job.document.find(section) != nullptr ? job.document.at(section) : Value());
  if (job.kernel) parts.insert(parts.end(), {job.document.at("kernel"), job.kernel->reference_name});
  // Trials that passed the weaker gate of release 0.1 do not count. A journal of one task tells that by its keys.
  if (job.kernel && !setup.shared_folder.empty()) parts.emplace_back("gate 3");
  std::map<std::string, std::string> hashes;
  for (const Dependency& dependency : conditions.depends) {
    if (was_always_watched(dependency)) hashes[dependency.path] = dependency.hash;
  }
  for (const auto& [path, hash] : hashes) parts.emplace_back(hash);
  if (job.gates.need_reference()) parts.push_back(*job.baseline);
  if (job.gates.is_default) parts.emplace_back(Value::Array{"default gate", encode(job.baseline)});
  return short_digest(canonical_json(parts));
}

// A journal of release 0.1 has no hashes of the scripts. It holds if they have not been written since it began.
bool is_newer_than_scripts(const std::string& folder, const TunedResult& conditions) {
  std::optional<int64_t> begun_ns;
  for (const std::string& name : list_folder(folder)) {
    if (const auto status = file_status(folder + "/" + name))
      begun_ns = std::min(begun_ns.value_or(status->modified_ns), status->modified_ns);
  }
  return begun_ns && std::all_of(conditions.depends.begin(), conditions.depends.end(), [&](const Dependency& file) {
           const auto status = file_status(file.path);
           return was_always_watched(file) || (status && status->changed_ns <= *begun_ns);
         });
}

}  // namespace

std::string journal_folder(const Job& job, const TunedResult& conditions, const JobSetup& setup) {
  const std::string parent =
      setup.shared_folder.empty() ? setup.store_folder + "/journals" : absolute_path(setup.shared_folder);
  std::string released = parent + "/" + job_digest(job, conditions, setup);
  std::string own = released + "-" + conditions.content.substr(8);
  return !path_exists(own) && is_newer_than_scripts(released, conditions) ? released : own;
}

}  // namespace rigfit::tune
