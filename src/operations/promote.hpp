#pragma once

#include "operations/core/options.hpp"
#include "operations/core/session.hpp"

namespace rigfit::operations {

struct PromoteRequest {
  RecordSources records;
  std::optional<std::string> out;
};

Options options_of(PromoteRequest& request);

// The text of a settings file, whose entries are also added to `out`. Empty when there is nothing to promote.
std::string run(const PromoteRequest& request, Session& session);

}  // namespace rigfit::operations
