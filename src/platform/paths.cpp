#include <algorithm>

#include "base/format.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "platform/standard_path.hpp"
#include "platform/system.hpp"

namespace rigfit {

// A path's root is left to `path_root`, as MinGW's std::filesystem does not know //server/share to be one.
std::string parent_of(std::string_view path) {
  const std::string whole = with_forward_slashes(std::string(path));
  const std::string_view root = path_root(whole);
  const std::string parent = from_standard_path(to_standard_path(whole).parent_path());
  if (parent.size() < root.size()) return std::string(root);
  return parent.empty() ? "." : parent;
}

std::string file_name_of(std::string_view path) { return from_standard_path(to_standard_path(path).filename()); }

std::string absolute_path(const std::string& path) { return path_beside(real_path(".").value_or(".") + "/", path); }

// Not `lexically_normal`, which takes out ".." too, and so names another file when a link comes before it.
std::string path_beside(const std::string& file, std::string name) {
  std::replace(name.begin(), name.end(), '\\', '/');
  if (path_root(name).empty()) name.insert(0, from_standard_path(to_standard_path(file).remove_filename()));
  const std::string root(path_root(name));
  std::filesystem::path rest;
  for (const std::filesystem::path& part : to_standard_path(name.substr(root.size())).relative_path()) {
    if (!part.empty() && part != ".") rest /= part;
  }
  return root + from_standard_path(rest);
}

std::optional<std::string> find_program(const std::string& name) {
  for (const std::string& folder : split_path_list(environment_variable("PATH").value_or(""))) {
    if (auto file = is_absolute(folder) ? program_file(folder + "/" + name) : std::nullopt) return file;
  }
  return std::nullopt;
}

std::string set_aside(const std::string& path, std::string_view suffix) {
  std::string name = formatted("{}.{}", path, suffix);
  for (int number = 2; entry_exists(name); ++number) name = formatted("{}.{}.{}", path, suffix, number);
  rename_entry(path, name);
  return name;
}

}  // namespace rigfit
