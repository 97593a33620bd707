#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/text.hpp"

namespace rigfit {

std::optional<std::string> environment_variable(const std::string& name);
std::map<std::string, std::string> all_environment_variables();

std::string host_name();
std::string os_name();
std::string machine_architecture();
std::string kernel_release();
std::optional<std::string> glibc_version();
std::string utc_timestamp();
std::string own_program_path();
Strings own_command_line();  // with the program by its path; its arguments only where the system tells them
std::optional<std::string> home_folder();

// Where results are stored: RIGFIT_HOME, else the XDG data folder. Empty for a user with no home.
std::optional<std::string> data_folder();

// Where settings files are kept: under RIGFIT_HOME if that is set, then the user's XDG config folder, then the
// system's.
Strings config_folders();

}  // namespace rigfit
