#include "store/packages.hpp"

#include <algorithm>

#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace rigfit {
namespace {

constexpr const char* dpkg_status = "/var/lib/dpkg/status";

// As PEP 503 compares names.
std::string normal_name(std::string_view name) {
  std::string normal = lowercase(name);
  std::replace_if(
      normal.begin(), normal.end(), [](char c) { return c == '-' || c == '.'; }, '_');
  return normal;
}

// From NAME-VERSION.dist-info, NAME-VERSION.egg-info, or conda's NAME-VERSION-BUILD.json.
std::string version_in(const std::string& entry, const std::string& name, bool is_conda) {
  const size_t dot = entry.rfind('.');
  const std::string ending = dot == std::string::npos ? "" : entry.substr(dot);
  if (is_conda ? ending != ".json" : ending != ".dist-info" && ending != ".egg-info") return {};
  if (dot <= name.size() + 1 || entry[name.size()] != '-' ||
      normal_name(entry.substr(0, name.size())) != normal_name(name))
    return {};
  std::string version = entry.substr(name.size() + 1, dot - name.size() - 1);
  const bool is_of_longer_name = is_conda ? split(version, '-').size() != 2 : !is_digit(version[0]);
  return is_of_longer_name ? "" : version;
}

std::string version_by_dpkg(const std::string& name) {
  const std::string all = "\n" + try_read_file(dpkg_status).value_or("");
  const size_t start = all.find("\nPackage: " + name + "\n");
  if (start == std::string::npos) return {};
  const std::string stanza = all.substr(start, all.find("\n\n", start + 1) - start) + "\n";
  const std::string field = "\nVersion: ";
  const size_t at = stanza.find(field);
  if (at == std::string::npos || !contains(stanza, " ok installed\n")) return {};
  return split(stanza.substr(at + field.size()), '\n').front();
}

// In the order of that Python's own search.
Strings python_folders(const std::string& python) {
  Strings folders = split_path_list(environment_variable("PYTHONPATH").value_or(""));
  std::erase(folders, "");
  if (python.empty()) return folders;
  const std::string prefix = parent_of(parent_of(python));
  const std::string real = real_path(python).value_or(python);
  const std::string pattern = glob_match("python3.*", file_name_of(real)) ? file_name_of(real) : "python3.*";
  const auto add_below = [&](const std::string& library) {
    for (const std::string& name : list_folder(library)) {
      if (!glob_match(pattern, name) && name != "python3") continue;
      folders.insert(folders.end(), {library + "/" + name + "/site-packages", library + "/" + name + "/dist-packages"});
    }
  };
  const auto add_own = [&](const std::string& root) {
    for (const char* library : {"/local/lib", "/lib", "/lib64"}) add_below(root + library);
  };
  const auto environment = try_read_file(prefix + "/pyvenv.cfg");
  if (environment) add_own(prefix);
  if (!environment || contains(*environment, "include-system-site-packages = true")) {
    if (const auto home = home_folder()) add_below(*home + "/.local/lib");
    add_own(parent_of(parent_of(real)));
  }
  for (const std::string& root : {prefix, parent_of(python)})
    folders.push_back(root + "/Lib/site-packages");  // Windows
  folders.push_back(prefix + "/conda-meta");
  return folders;
}

}  // namespace

std::optional<InstalledPackage> package_at(const std::string& place, const std::string& name) {
  Strings versions;  // a broken upgrade leaves two
  if (place == dpkg_status) versions.push_back(version_by_dpkg(name));
  for (const std::string& entry : list_folder(place))
    versions.push_back(version_in(entry, name, place.ends_with("/conda-meta")));
  std::erase(versions, "");
  if (versions.empty()) return std::nullopt;
  return InstalledPackage{join(versions, " and "), place};
}

std::optional<InstalledPackage> find_package(const std::string& name, const std::string& python) {
  Strings places =
      python_folders(python.empty() ? find_program("python3").value_or(find_program("python").value_or("")) : python);
  if (const auto conda = environment_variable("CONDA_PREFIX")) places.push_back(*conda + "/conda-meta");
  places.emplace_back(dpkg_status);
  for (const std::string& place : places) {
    if (auto package = package_at(absolute_path(place), name)) return package;
  }
  return std::nullopt;
}

}  // namespace rigfit
