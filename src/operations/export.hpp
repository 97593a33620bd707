#pragma once

#include "operations/core/options.hpp"
#include "operations/core/session.hpp"

namespace rigfit::operations {

struct ExportRequest {
  RecordSources records;
  std::string format;
  std::optional<RecordSource> tuning;
  std::optional<std::string> out;
};

Options options_of(ExportRequest& request);

// The bytes, which are also written to `out`.
std::string run(const ExportRequest& request, Session& session);

}  // namespace rigfit::operations
