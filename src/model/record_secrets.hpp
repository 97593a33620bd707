#pragma once

#include "base/value.hpp"
#include "model/secrets.hpp"

namespace rigfit {

// Any record with its secrets masked. Those of release 0.1 hold a job's variables and arguments as they were.
Value without_secrets(Value record, Secrets secrets = Secrets());

}  // namespace rigfit
