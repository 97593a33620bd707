#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "platform/conventions.hpp"

// Paths are UTF-8 strings everywhere else. These convert by way of char8_t, since on Windows std::filesystem may take
// plain characters to be in the system's code page.
namespace rigfit {

inline std::filesystem::path to_standard_path(std::string_view path) { return std::u8string(path.begin(), path.end()); }

inline std::string from_standard_path(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return with_forward_slashes({text.begin(), text.end()});
}

}  // namespace rigfit
