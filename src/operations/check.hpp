#pragma once

#include "model/check_report.hpp"
#include "operations/core/options.hpp"
#include "operations/core/session.hpp"

namespace rigfit::operations {

struct CheckRequest {
  Strings files;
  std::optional<std::string> hosts_folder;
  KeyValues context;
};

struct CheckResult {
  CheckReport report;
  bool misses_a_file = false;  // some path names no file, which is among the problems too
};

Options options_of(CheckRequest& request);

// What is wrong with a file is the answer, and no error.
CheckResult run(const CheckRequest& request, Session& session);

}  // namespace rigfit::operations
