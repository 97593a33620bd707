#pragma once

#include <map>
#include <string>

// The settings files whose variables the user lets reach a program. Trust is in a file's text and that of its
// includes, so the store keeps a copy: a digest that is quick would be easy to forge.
namespace rigfit {

struct SettingsText {
  std::string path;
  std::map<std::string, std::string> files;  // the file and its includes: real path -> bytes
};

// Empty when it is trusted.
std::string why_untrusted(const std::string& store, const SettingsText& settings);

// Throws InputError when others can write one of the files.
void trust(const std::string& store, const SettingsText& settings);

bool revoke_trust(const std::string& store, const std::string& path);  // false when there was none

}  // namespace rigfit
