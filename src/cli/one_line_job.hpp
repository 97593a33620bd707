#pragma once

#include "base/value.hpp"
#include "cli/command.hpp"

// The form of `tune` that gives its job in flags.
namespace rigfit::cli {

const Strings& one_line_flags();

// The document that a job file would give. Throws InputError.
Value one_line_job(const Arguments& arguments);

}  // namespace rigfit::cli
