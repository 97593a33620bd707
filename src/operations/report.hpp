#pragma once

#include "operations/core/options.hpp"
#include "operations/core/session.hpp"

namespace rigfit::operations {

struct ReportRequest {
  RecordSources records;
  std::optional<std::string> out;
};

Options options_of(ReportRequest& request);

// The page, which is also written to `out`.
std::string run(const ReportRequest& request, Session& session);

}  // namespace rigfit::operations
