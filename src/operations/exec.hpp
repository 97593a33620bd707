#pragma once

#include "operations/core/resolve.hpp"

namespace rigfit::operations {

struct ExecRequest {
  ResolveRequest settings;  // its `command` is the program and its arguments, in which {key} is replaced
};

// What to run. The operation itself starts nothing.
struct PreparedCommand {
  Stamp stamp;
  Strings command;
  std::map<std::string, std::string> env;  // on top of the caller's own variables
};

Options options_of(ExecRequest& request);
void describe(Fields& fields, PreparedCommand& prepared);
PreparedCommand run(const ExecRequest& request, Session& session);

}  // namespace rigfit::operations
