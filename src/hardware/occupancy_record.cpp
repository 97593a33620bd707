#include "hardware/occupancy_record.hpp"

#include "base/fields.hpp"

namespace rigfit {
namespace {

BlockOccupancy occupancy_of(const UnitLimits& unit, const BlockNeeds& needs) {
  const Occupancy predicted = predict_occupancy(unit, needs);
  BlockOccupancy block{.threads = needs.threads,
                       .shared_bytes = needs.shared_bytes,
                       .blocks_per_unit = predicted.blocks_per_unit,
                       .warps_per_unit = predicted.warps_per_unit,
                       .occupancy = predicted.occupancy,
                       .limited_by = predicted.limited_by};
  if (needs.registers > 0) block.registers = needs.registers;
  return block;
}

}  // namespace

OccupancyRecord occupancy_record(const Architecture& architecture, const BlockNeeds& needs) {
  const UnitLimits& unit = architecture.limits;
  const std::vector<int> sizes = best_block_sizes(unit, needs);
  OccupancyRecord record{.stamp = Stamp::now(),
                         .arch = architecture.name,
                         .unit = architecture.unit,
                         .block = occupancy_of(unit, needs),
                         .max_warps_per_unit = unit.warps,
                         .best_block_size = sizes.back(),
                         .best = occupancy_of(unit, {sizes.back(), needs.registers, needs.shared_bytes})};
  record.best_block_sizes.assign(sizes.begin(), sizes.end());
  for (const Limiter resource : {Limiter::warps, Limiter::blocks, Limiter::registers, Limiter::shared}) {
    if (const auto blocks = blocks_allowed(unit, needs, resource)) record.blocks_allowed[resource] = *blocks;
  }
  for (const BlockNeeds& cut : cuts_to_gain_a_block(unit, needs))
    record.to_gain_a_block.push_back(occupancy_of(unit, cut));
  return record;
}

void describe(Fields& fields, BlockOccupancy& block) {
  fields.required("threads", block.threads);
  fields.optional("registers", block.registers).about("Of each thread");
  fields.required("shared_bytes", block.shared_bytes);
  fields.required("blocks_per_unit", block.blocks_per_unit);
  fields.required("warps_per_unit", block.warps_per_unit);
  fields.required("occupancy", block.occupancy).about("The share of the unit's warps, from 0 to 1");
  fields.required("limited_by", block.limited_by);
}

void describe(Fields& fields, OccupancyRecord& record) {
  describe_header(fields, "rigfit.occupancy", 1, record.stamp);
  fields.required("arch", record.arch);
  fields.required("unit", record.unit).about("SM, CU or WGP");
  std::string origin = "table";
  fields.required("origin", origin).one_of("table");
  describe(fields, record.block);
  fields.required("max_warps_per_unit", record.max_warps_per_unit);
  fields.required("blocks_allowed", record.blocks_allowed).about("By each resource alone");
  fields.required("best_block_size", record.best_block_size);
  fields.required("best_block_sizes", record.best_block_sizes);
  fields.required("best", record.best);
  fields.required("to_gain_a_block", record.to_gain_a_block);
}

}  // namespace rigfit
