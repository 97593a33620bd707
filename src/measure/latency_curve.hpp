#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace rigfit {

struct CurvePoint {
  int64_t bytes = 0;
  double seconds = 0;
};

// A level of the memory hierarchy, as a curve of latency against footprint shows it.
struct CurveLevel {
  double seconds = 0;
  int64_t typical_bytes = 0;  // a footprint well inside the level
  // Its capacity, and the footprints between which the latency climbs. All 0 for the last level, whose end the curve
  // does not show.
  int64_t bytes = 0;
  int64_t low_bytes = 0;
  int64_t high_bytes = 0;
};

// Finds the plateaus of a curve whose footprints ascend about geometrically. Steps too small for a cache, such as a
// TLB's, do not end a level.
// The far half of a split L2, as on the A100 and H100, ends in a step that small. It is looked for only where a level
// ends near half of `gpu_l2_bytes`, the advertised size.
std::vector<CurveLevel> find_levels(std::vector<CurvePoint> curve, std::optional<int64_t> gpu_l2_bytes = std::nullopt);

}  // namespace rigfit
