#pragma once

#include <optional>
#include <string>

// The versions of installed packages, from the package managers' own files. No program is started.
namespace rigfit {

struct InstalledPackage {
  std::string version;
  std::string place;  // the folder or file that lists it
};

// Among the packages of that Python (by default the one on PATH), then those of conda's environment, then dpkg's.
std::optional<InstalledPackage> find_package(const std::string& name, const std::string& python);

std::optional<InstalledPackage> package_at(const std::string& place, const std::string& name);

}  // namespace rigfit
