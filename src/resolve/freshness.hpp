#pragma once

#include "resolve/job_rules.hpp"
#include "resolve/whereabouts.hpp"
#include "store/file_hashes.hpp"

namespace rigfit {

struct JudgedResult {
  const TunedResult* result = nullptr;
  std::string for_other_hardware;
  Strings changes;                    // why it does not serve this caller; none while it is fresh
  std::optional<FoundFolder> folder;  // where the caller has the files that it rests on

  [[nodiscard]] bool serves() const { return for_other_hardware.empty() && changes.empty(); }
};

// Holds tuned results and recipes against the caller's files, as they are now.
class Freshness {
 public:
  Freshness(Caller caller, FileHashes hashes) : whereabouts_(std::move(caller)), hashes_(std::move(hashes)) {}

  // Of `results`, which come newest first, the one that speaks for each job and context, whether it is fresh or not.
  // Without a back end in `facts`, that of any result will do.
  std::vector<JudgedResult> judge(const std::vector<TunedResult>& results, const Host& host, const Facts& facts);

  // Nothing if it is fresh for the caller, or else in the place where it was tuned.
  Strings changes_anywhere(const TunedResult& result, const Host& host, const Facts& facts);

  Strings changes_of_recipe(const std::vector<Dependency>& depends);

 private:
  enum class Look { near_caller, where_it_was };

  JudgedResult judge_alone(const TunedResult& result, const Host& host, const Facts& facts, Look look);
  std::string change_of(const Dependency& dependency, const std::vector<Dependency>& all,
                        const std::optional<FoundFolder>& folder);
  [[nodiscard]] std::string why_for_other_program(const JudgedResult& judged, const std::string& tuned_in) const;
  const JobRules& rules_in(const std::string& job_file);  // throws InputError

  Whereabouts whereabouts_;
  FileHashes hashes_;
  std::map<std::string, JobRules> rules_;
  std::map<std::string, std::string> package_changes_;
};

// Names the arguments of `exec` that apply a result.
std::string command_digest(const Strings& arguments);

}  // namespace rigfit
