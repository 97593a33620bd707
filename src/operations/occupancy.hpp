#pragma once

#include "hardware/occupancy_record.hpp"
#include "operations/core/machine.hpp"

namespace rigfit::operations {

struct OccupancyRequest {
  std::optional<std::string> arch;  // else the device's
  std::optional<int64_t> threads;
  std::optional<int64_t> registers;
  std::optional<int64_t> shared_bytes;
  std::optional<std::string> device;
  HostChoice host;
};

struct OccupancyResult {
  OccupancyRecord record;
  const Architecture* architecture = nullptr;
  BlockNeeds needs;
};

Options options_of(OccupancyRequest& request);
OccupancyResult run(const OccupancyRequest& request, Session& session);

}  // namespace rigfit::operations
