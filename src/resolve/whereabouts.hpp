#pragma once

#include <functional>
#include <map>

#include "model/tuned.hpp"

namespace rigfit {

// What tells which install of a program is asking.
struct Caller {
  Strings command;            // that is about to run, or is running
  bool is_exec = false;       // so `command` is the very one that the settings are for
  std::string settings_file;  // empty unless that lies in a project
};

// The folder that holds a settings file's `config/gpu`, or else the file's own.
std::string project_of(const std::string& settings_file);

// The caller's counterpart of a job's folder.
struct FoundFolder {
  std::string path;
  size_t distance = 0;     // from the caller, in steps of the search
  bool is_beside = false;  // reached by going up and then down again, so it may be a neighbour's
};

// Finds the caller's own copies of the files that a result rests on.
//
// A result names its files relative to its job's folder. That folder's counterpart is the first in which one of them
// exists: near the files that the command names, then at the settings file's project, then from the working folder
// upward. A job may lie in a subfolder of its project, so the last parts of its folder's name are tried below each.
class Whereabouts {
 public:
  explicit Whereabouts(Caller caller);

  // `is_own_job` tells whether a file under the job's name is that job. Empty when the caller has no such folder.
  std::optional<FoundFolder> find_folder(const std::string& tuned_in, const std::vector<Dependency>& depends,
                                         const std::string& job_name,
                                         const std::function<bool(const std::string&)>& is_own_job);

  // As the command names it; else in `folder`, or near the caller; else where it was.
  [[nodiscard]] std::string path_of(const Dependency& dependency, const std::vector<Dependency>& all,
                                    const std::optional<FoundFolder>& folder) const;

  // The existing file of that name among the command's words, or empty.
  [[nodiscard]] std::string named_in_command(const std::string& file_name) const;

  [[nodiscard]] const Caller& caller() const { return caller_; }

 private:
  [[nodiscard]] std::vector<FoundFolder> folders_to_try(const std::string& tuned_in,
                                                        const std::vector<Dependency>& depends) const;

  Caller caller_;
  std::string working_folder_;
  std::string project_;
  std::map<std::string, std::optional<FoundFolder>> found_;  // a job's contexts give many results of the same files
};

// `name` under `folder`, with each ".." taken out, so that the folder need not exist.
std::string path_under(std::string folder, std::string_view name);

}  // namespace rigfit
