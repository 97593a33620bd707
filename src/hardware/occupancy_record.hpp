#pragma once

#include <map>

#include "hardware/architecture.hpp"
#include "hardware/occupancy.hpp"
#include "model/record.hpp"

namespace rigfit {

// A block, and how many like it a unit holds.
struct BlockOccupancy {
  int64_t threads = 0;
  std::optional<int64_t> registers;
  int64_t shared_bytes = 0;
  int64_t blocks_per_unit = 0;
  int64_t warps_per_unit = 0;
  double occupancy = 0;
  std::vector<Limiter> limited_by;
};

struct OccupancyRecord {
  Stamp stamp;
  std::string arch;
  std::string unit;
  BlockOccupancy block;  // as it was asked for
  int64_t max_warps_per_unit = 0;
  std::map<Limiter, int64_t> blocks_allowed;
  int64_t best_block_size = 0;
  std::vector<int64_t> best_block_sizes;
  BlockOccupancy best;
  std::vector<BlockOccupancy> to_gain_a_block;
};

// The block must be one that can be launched; `launch_obstacles` tells.
OccupancyRecord occupancy_record(const Architecture& architecture, const BlockNeeds& needs);

void describe(Fields& fields, BlockOccupancy& block);
void describe(Fields& fields, OccupancyRecord& record);

}  // namespace rigfit
