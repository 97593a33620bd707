#include "resolve/whereabouts.hpp"

#include <algorithm>

#include "platform/conventions.hpp"
#include "platform/files.hpp"

namespace rigfit {
namespace {

// How deep in its project a job may lie, as in tools/tuning/jobs. Each level adds a look at the disk to every start-up.
constexpr size_t max_subfolders = 3;

bool is_code(const Dependency& dependency) {
  return dependency.is(DependencyKind::program) || dependency.is(DependencyKind::script);
}

bool is_file(const std::string& path) { return path_exists(path) && !is_folder(path); }

// The root is left out, since it has a `bin` and a `lib` that belong to no project.
void add_with_parents(Strings& folders, std::string folder) {
  for (add_once(folders, folder); parent_of(folder) != parent_of(parent_of(folder));) {
    folder = parent_of(folder);
    add_once(folders, folder);
  }
}

// The names by which a project is known. Data outside it, such as ../models/x.gguf, is as near to its neighbours.
Strings landmarks(const std::vector<Dependency>& depends) {
  Strings own;
  Strings outside;
  for (const Dependency& dependency : depends) {
    if (dependency.name.empty() || !(is_code(dependency) || dependency.is(DependencyKind::file))) continue;
    (is_code(dependency) || !dependency.name.starts_with("../") ? own : outside).push_back(dependency.name);
  }
  return own.empty() ? outside : own;
}

}  // namespace

std::string path_under(std::string folder, std::string_view name) {
  for (; name.starts_with("../"); name.remove_prefix(3)) folder = parent_of(folder);
  return path_beside(folder + "/", std::string(name));
}

std::string project_of(const std::string& settings_file) {
  const std::string folder = real_path(parent_of(settings_file)).value_or(parent_of(absolute_path(settings_file)));
  return folder.ends_with("/config/gpu") ? parent_of(parent_of(folder)) : folder;
}

Whereabouts::Whereabouts(Caller caller)
    : caller_(std::move(caller)),
      working_folder_(real_path(".").value_or("/")),
      project_(caller_.settings_file.empty() ? "" : project_of(caller_.settings_file)) {}

std::string Whereabouts::named_in_command(const std::string& file_name) const {
  for (size_t i = 0; i < caller_.command.size(); ++i) {
    // An argument may be a whole command line, as after `sh -c`.
    Strings parts = words(caller_.command[i]);
    parts.insert(parts.begin(), caller_.command[i]);
    for (const std::string& word : parts) {
      const std::string path = word.starts_with('-') ? word.substr(word.find('=') + 1) : word;
      if (file_name_of(path) != file_name) continue;
      if (is_file(path) && (i > 0 || path != file_name)) return absolute_path(path);
      if (const auto program = word == file_name ? find_program(file_name) : std::nullopt) return *program;
    }
  }
  return {};
}

std::vector<FoundFolder> Whereabouts::folders_to_try(const std::string& tuned_in,
                                                     const std::vector<Dependency>& depends) const {
  std::vector<FoundFolder> folders;
  const auto add = [&](const std::string& start, size_t distance) {
    folders.push_back({start, distance});
    std::string below;
    std::string above = tuned_in;
    for (size_t depth = 0; depth < max_subfolders && !above.empty() && above != parent_of(above); ++depth) {
      below.insert(0, "/" + file_name_of(above));
      above = parent_of(above);
      const bool is_beside = start == above && start != working_folder_ && distance > 0;
      // Settings that several installs share lie above them all, and so do not tell which one is asking.
      if (!is_beside || distance > 1) folders.push_back({start + below, distance, is_beside});
    }
  };
  for (const Dependency& dependency : depends) {
    const std::string named = is_code(dependency) ? named_in_command(file_name_of(dependency.path)) : "";
    if (named.empty() || dependency.name.empty()) continue;
    std::string folder = real_path(parent_of(named)).value_or(parent_of(named));
    for (const std::string& part : split(parent_of(dependency.name), '/')) {
      if (part != ".." && part != ".") folder = parent_of(folder);
    }
    add(folder, 0);
  }
  if (!project_.empty()) add(project_, 1);
  Strings upward;
  add_with_parents(upward, working_folder_);
  if (!project_.empty()) add_with_parents(upward, project_);
  for (size_t i = 0; i < upward.size(); ++i) add(upward[i], 2 + i);
  return folders;
}

std::optional<FoundFolder> Whereabouts::find_folder(const std::string& tuned_in, const std::vector<Dependency>& depends,
                                                    const std::string& job_name,
                                                    const std::function<bool(const std::string&)>& is_own_job) {
  const Strings names = landmarks(depends);
  if (names.empty() && job_name.empty()) return std::nullopt;
  const auto [known, is_new] = found_.try_emplace(join({tuned_in, job_name, join(names, "\n")}, "\n"));
  if (!is_new) return known->second;
  for (const FoundFolder& folder : folders_to_try(tuned_in, depends)) {
    const auto is_there = [&](const std::string& name) { return is_file(path_under(folder.path, name)); };
    if (std::any_of(names.begin(), names.end(), is_there) ||
        (!job_name.empty() && is_there(job_name) && is_own_job(path_under(folder.path, job_name))))
      return known->second = folder;
  }
  return std::nullopt;
}

std::string Whereabouts::path_of(const Dependency& dependency, const std::vector<Dependency>& all,
                                 const std::optional<FoundFolder>& folder) const {
  const std::string file_name = file_name_of(dependency.path.empty() ? dependency.name : dependency.path);
  if (std::string named = named_in_command(file_name); !named.empty()) {
    const auto has_that_name = [&](const Dependency& other) {
      return file_name_of(other.path.empty() ? other.name : other.path) == file_name;
    };
    if (std::count_if(all.begin(), all.end(), has_that_name) == 1) return named;
  }
  if (dependency.is(DependencyKind::program_on_path)) return find_program(file_name).value_or(dependency.path);
  if (dependency.name.empty()) return dependency.path;
  // Without a file to know the project by, a folder of that name is taken only where the caller stands.
  if (folder || landmarks(all).empty()) {
    const std::string found = folder ? folder->path : "";
    for (const std::string& place : {found, project_, working_folder_}) {
      if (!place.empty() && path_exists(path_under(place, dependency.name))) return path_under(place, dependency.name);
    }
  }
  return dependency.path.empty() ? dependency.name : dependency.path;
}

}  // namespace rigfit
