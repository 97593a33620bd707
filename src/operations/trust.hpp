#pragma once

#include "operations/core/machine.hpp"

namespace rigfit::operations {

struct TrustRequest {
  std::string settings;  // a path, or an app's name
  bool revoke = false;
};

struct TrustChange {
  Stamp stamp;
  std::string file;
  bool is_trusted = false;
  std::optional<bool> was_trusted;  // only after revoking
  Strings variables;                // that the trusted file sets
};

Options options_of(TrustRequest& request);
void describe(Fields& fields, TrustChange& change);
TrustChange run(const TrustRequest& request, Session& session);

}  // namespace rigfit::operations
