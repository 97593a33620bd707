#pragma once

#include "operations/core/options.hpp"
#include "operations/core/session.hpp"

// The option `redact`, which is the same for every operation. It is kept out of the static core, for its size.
namespace rigfit::operations {

Option redact_option(bool& is_wanted);

// From now on the session hides host names, user names and paths, serial numbers, UUIDs and secrets.
void start_redacting(Session& session);

}  // namespace rigfit::operations
