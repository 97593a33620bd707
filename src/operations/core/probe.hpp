#pragma once

#include "operations/core/machine.hpp"

namespace rigfit::operations {

struct ProbeRequest {
  HostChoice host;
};

Options options_of(ProbeRequest& request);
SharedMachine run(const ProbeRequest& request, Session& session);

// The host's record, with each GPU's row of the table as `architecture`. Readers skip that field, so a saved host
// always gets today's table.
Value host_with_architectures(const Host& host);

}  // namespace rigfit::operations
