#include <algorithm>

#include "base/format.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace rigfit {

std::string parent_of(std::string_view path) {
  const std::string whole = with_forward_slashes(std::string(path));
  const size_t slash = whole.rfind('/');
  if (slash == std::string::npos) return ".";
  return whole.substr(0, std::max(slash, path_root(whole).size()));
}

std::string file_name_of(std::string_view path) {
  return std::string(path.substr(with_forward_slashes(std::string(path)).rfind('/') + 1));
}

std::string absolute_path(const std::string& path) { return path_beside(real_path(".").value_or(".") + "/", path); }

std::string path_beside(const std::string& file, std::string name) {
  std::replace(name.begin(), name.end(), '\\', '/');
  const std::string beside = with_forward_slashes(file);
  const std::string whole = path_root(name).empty() ? beside.substr(0, beside.rfind('/') + 1) + name : name;
  const std::string root(path_root(whole));
  Strings parts = split(whole.substr(root.size()), '/');
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "."; });
  return root + join(parts, "/");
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
