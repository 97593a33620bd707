#pragma once

#include "cli/command.hpp"
#include "model/profile.hpp"

// What the commands that ask about a host share.
namespace rigfit::cli {

// `own`, followed by --host, --timeout, --sysroot, --no-gpu, --json and --redact.
std::vector<Option> with_host_options(std::vector<Option> own);

// The saved host, or this machine's. Throws Cancelled after Ctrl-C.
Host chosen_host(const Arguments& arguments, bool keep_raw = false);
Host this_host(const std::string& device_choice = "");

// The same, with the measurements of a profile given as --host.
Profile chosen_machine(const Arguments& arguments, bool keep_raw = false);

}  // namespace rigfit::cli
