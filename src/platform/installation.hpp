#pragma once

#include <optional>
#include <string>

namespace rigfit {

// Looks beside the library that holds this code and in its prefix's bin, then likewise for the running program, then on
// PATH. Nothing is fixed at build time, so an installation can be moved.
std::optional<std::string> find_installed_program(const std::string& name);

// The program or library that holds a function. Empty for code that was made at run time.
std::optional<std::string> file_holding(const void* code);

}  // namespace rigfit
