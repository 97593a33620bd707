#pragma once

#include "operations/core/machine.hpp"

namespace rigfit::operations {

// The stored figures that still hold for this machine. Throws Failure::absent when there are none.
Profile saved_profile(const Machine& machine, Session& session);

}  // namespace rigfit::operations
