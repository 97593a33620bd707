#include "hardware/occupancy.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"
#include "hardware/architecture.hpp"

namespace rigfit {
namespace {

constexpr std::array all_resources = {Limiter::warps, Limiter::blocks, Limiter::registers, Limiter::shared};

int64_t round_up(int64_t value, int64_t step) { return (value + step - 1) / step * step; }

int64_t warps_of(const UnitLimits& unit, const BlockNeeds& needs) {
  return round_up(needs.threads, unit.warp_size) / unit.warp_size;
}

// A launch is checked as if the block loaded four schedulers equally; so is P100's, which has two, since its kernels
// must also run on the other Pascal chips.
int64_t max_registers(const UnitLimits& unit, const BlockNeeds& needs) {
  const int64_t share = unit.registers_per_block / (round_up(warps_of(unit, needs), 4) * unit.warp_size);
  return std::min(unit.registers_per_thread, share / unit.register_step * unit.register_step);
}

int64_t blocks_by_registers(const UnitLimits& unit, const BlockNeeds& needs) {
  if (needs.registers > max_registers(unit, needs)) return 0;
  const int64_t per_warp = round_up(needs.registers, unit.register_step) * unit.warp_size;
  return unit.registers / unit.schedulers / per_warp * unit.schedulers / warps_of(unit, needs);
}

int64_t max_shared_bytes(const UnitLimits& unit, int64_t blocks) {
  return unit.shared_bytes / blocks / unit.shared_step_bytes * unit.shared_step_bytes - unit.reserved_shared_bytes;
}

}  // namespace

std::optional<int> blocks_allowed(const UnitLimits& unit, const BlockNeeds& needs, Limiter resource) {
  if (needs.threads < 1 || needs.registers < 0 || needs.shared_bytes < 0)
    throw InputError(0, "a block needs at least one thread, and no negative amount of registers or shared memory");
  const int64_t warps = warps_of(unit, needs);
  switch (resource) {
    case Limiter::warps: return needs.threads > unit.threads_per_block ? 0 : unit.warps / warps;
    case Limiter::blocks: return warps == 1 ? unit.single_warp_blocks.value_or(unit.blocks) : unit.blocks;
    case Limiter::registers:
      if (needs.registers == 0) return std::nullopt;
      return blocks_by_registers(unit, needs);
    case Limiter::shared:
      if (needs.shared_bytes > unit.shared_bytes_per_block) return 0;
      if (needs.shared_bytes + unit.reserved_shared_bytes == 0) return std::nullopt;
      return unit.shared_bytes / round_up(needs.shared_bytes + unit.reserved_shared_bytes, unit.shared_step_bytes);
  }
  return std::nullopt;
}

Occupancy predict_occupancy(const UnitLimits& unit, const BlockNeeds& needs) {
  Occupancy result;
  for (const Limiter resource : all_resources) {
    const auto blocks = blocks_allowed(unit, needs, resource);
    if (!blocks) continue;
    if (result.limited_by.empty() || *blocks < result.blocks_per_unit) result = {.blocks_per_unit = *blocks};
    if (*blocks == result.blocks_per_unit) result.limited_by.push_back(resource);
  }
  result.warps_per_unit = static_cast<int>(result.blocks_per_unit * warps_of(unit, needs));
  result.occupancy = result.warps_per_unit / static_cast<double>(unit.warps);
  return result;
}

std::optional<Occupancy> predict_occupancy(std::string_view arch, const BlockNeeds& needs) {
  const Architecture* row = find_architecture(arch);
  if (row == nullptr) return std::nullopt;
  return predict_occupancy(row->limits, needs);
}

std::vector<std::string> launch_obstacles(const UnitLimits& unit, const BlockNeeds& needs) {
  Strings causes;
  if (blocks_allowed(unit, needs, Limiter::warps) == 0) {
    causes.push_back(formatted("a block has at most {} threads, not {}", unit.threads_per_block, needs.threads));
  } else if (blocks_allowed(unit, needs, Limiter::registers) == 0) {
    causes.push_back(formatted("a block of {} threads has at most {} registers a thread, not {}", needs.threads,
                               max_registers(unit, needs), needs.registers));
  }
  if (blocks_allowed(unit, needs, Limiter::shared) == 0) {
    causes.push_back(formatted("a block has at most {} bytes of shared memory, not {}", unit.shared_bytes_per_block,
                               needs.shared_bytes));
  }
  return causes;
}

std::vector<int> best_block_sizes(const UnitLimits& unit, BlockNeeds needs) {
  const int step = static_cast<int>(unit.warp_size);
  std::vector<int> sizes;
  int max_warps = 1;
  for (needs.threads = step; needs.threads <= unit.threads_per_block; needs.threads += step) {
    const int warps = predict_occupancy(unit, needs).warps_per_unit;
    if (warps > max_warps) sizes.clear();
    max_warps = std::max(max_warps, warps);
    if (warps == max_warps) sizes.push_back(needs.threads);
  }
  return sizes;
}

std::vector<BlockNeeds> cuts_to_gain_a_block(const UnitLimits& unit, const BlockNeeds& needs) {
  const int wanted = predict_occupancy(unit, needs).blocks_per_unit + 1;
  const auto gains = [&](const BlockNeeds& cut) { return predict_occupancy(unit, cut).blocks_per_unit >= wanted; };
  // Nothing makes up for shared memory, so both ways cut it as far as they must.
  BlockNeeds leaner = needs;
  leaner.shared_bytes = std::min({needs.shared_bytes, unit.shared_bytes_per_block, max_shared_bytes(unit, wanted)});
  if (leaner.shared_bytes < 0) return {};
  if (gains(leaner)) return {leaner};

  std::vector<BlockNeeds> cuts;
  BlockNeeds cut = leaner;
  cut.registers = static_cast<int>(std::min<int64_t>(cut.registers, unit.registers_per_thread));
  while (cut.registers > 1 && !gains(cut)) --cut.registers;
  if (gains(cut)) cuts.push_back(cut);

  cut = leaner;
  for (int64_t warps = std::min(warps_of(unit, needs) - 1, unit.threads_per_block / unit.warp_size); warps > 0;
       --warps) {
    cut.threads = static_cast<int>(warps * unit.warp_size);
    if (!gains(cut)) continue;
    cuts.push_back(cut);
    break;
  }
  return cuts;
}

}  // namespace rigfit
