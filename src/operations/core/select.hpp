#pragma once

#include "operations/core/machine.hpp"
#include "select/select.hpp"

namespace rigfit::operations {

struct SelectRequest {
  std::string manifest;
  std::string prefer;
  std::string device;
  std::optional<std::string> expected_version;
  std::optional<std::string> expected_abi;
  HostChoice host;
};

struct SelectResult {
  Selection selection;
  Host host;
};

Options options_of(SelectRequest& request);
SelectResult run(const SelectRequest& request, Session& session);

}  // namespace rigfit::operations
