#pragma once

#include "cli/command.hpp"

// Made from the command table, as --help is.
namespace rigfit::cli {

inline constexpr const char* purpose = "rigfit fits software to the machine it runs on.";

// By their paths under a prefix's share folder.
using Files = std::map<std::string, std::string>;

Files man_pages(const std::vector<Command>& commands);
Files completions(const std::vector<Command>& commands);

}  // namespace rigfit::cli
