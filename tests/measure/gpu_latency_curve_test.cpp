// Replays pointer-chase curves that RRZE-HPC/gpu-benches recorded on real GPUs.

#include <cmath>

#include "base/format.hpp"
#include "base/units.hpp"
#include "measure/latency_curve.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

struct Card {
  const char* name;
  int64_t l2_bytes;
  std::vector<int64_t> capacities;
};

// NVIDIA's first level is given with its shared memory. The MI100 has 8 MiB of L2, like the MI210, but its recorded
// curve is the MI210's at twice the footprints, so the curve's own 16 MiB is what a detector can find.
const std::vector<Card> cards = {{"v100", 6 * MiB, {128 * KiB, 6 * MiB}},
                                 {"a40", 6 * MiB, {128 * KiB, 6 * MiB}},
                                 {"l40", 96 * MiB, {128 * KiB, 96 * MiB}},
                                 {"a100_80", 40 * MiB, {192 * KiB, 20 * MiB, 40 * MiB}},
                                 {"gh200", 60 * MiB, {256 * KiB, 30 * MiB, 60 * MiB}},
                                 {"mi100", 8 * MiB, {16 * KiB, 16 * MiB}},
                                 {"mi210", 8 * MiB, {16 * KiB, 8 * MiB}},
                                 {"mi300x", 4 * MiB, {32 * KiB, 4 * MiB, 256 * MiB}},
                                 {"rx6900xt", 4 * MiB, {16 * KiB, 128 * KiB, 4 * MiB, 128 * MiB}}};

// A row holds the iterations, the clock in MHz, the footprint in KiB, the time, and the cycles of a hop.
std::vector<CurvePoint> recorded_curve(const std::string& path) {
  std::vector<CurvePoint> curve;
  for (const std::string& line : split(read_file(path), '\n')) {
    const Strings cells = words(line);
    if (cells.size() < 5 || !parse_number(cells[0])) continue;
    const auto cell = [&](size_t column) { return parse_number(cells[column]).value(); };
    curve.push_back({std::llround(cell(2) * 1024), cell(4) / (cell(1) * 1e6)});
  }
  return curve;
}

// Four footprints to an octave, as a profile takes them. `phase` moves them by a part of one step.
std::vector<CurvePoint> as_swept(const std::vector<CurvePoint>& recorded, int64_t last_cache_bytes, double phase) {
  std::vector<CurvePoint> curve;
  auto above = recorded.begin() + 1;
  for (int step = 0;; ++step) {
    const int64_t bytes = std::llround(4096 * std::exp2((step + phase) / 4));
    if (bytes > std::clamp(5 * last_cache_bytes, 64 * MiB, GiB)) return curve;
    while (above->bytes < bytes) ++above;
    const CurvePoint& below = *(above - 1);
    const double share = static_cast<double>(bytes - below.bytes) / static_cast<double>(above->bytes - below.bytes);
    curve.push_back({bytes, std::lerp(below.seconds, above->seconds, share)});
  }
}

TEST(GpuLatencyCurves, EveryLevelIsFoundWithinAQuarterOfItsSize) {
  const std::string folder = formatted("{}/latency", shared_data_folder);
  if (!is_folder(folder)) GTEST_SKIP() << "the recorded curves are not in " << folder;
  for (const Card& card : cards) {
    const std::vector<CurvePoint> recorded = recorded_curve(formatted("{}/{}.txt", folder, card.name));
    for (const double phase : {0.0, 0.25, 0.5, 0.75}) {
      SCOPED_TRACE(formatted("{} at phase {}", card.name, phase));
      const auto levels = find_levels(as_swept(recorded, card.capacities.back(), phase), card.l2_bytes);
      EXPECT_EQ(levels.size(), card.capacities.size() + 1);
      if (levels.size() != card.capacities.size() + 1) continue;
      Strings sizes;
      // Shared memory takes a part of the first level, which leaves little slack, so it is held only at a profile's
      // phase.
      for (size_t i = phase == 0 ? 0 : 1; i < card.capacities.size(); ++i) {
        EXPECT_NEAR(static_cast<double>(levels[i].bytes) / static_cast<double>(card.capacities[i]), 1, 0.25)
            << "level " << i;
        sizes.push_back(show_bytes(levels[i].bytes));
      }
      if (phase == 0) RecordProperty(card.name, join(sizes, ", "));
    }
  }
}

TEST(GpuLatencyCurves, AnAdvertisedSizeAloneMakesNoFarHalf) {
  const auto levels_with = [](double far_seconds) {
    std::vector<CurvePoint> curve;
    for (int64_t bytes = MiB; bytes < 250 * MiB; bytes += bytes / 6) {
      double seconds = 350e-9;
      if (bytes < 50 * MiB) seconds = far_seconds;
      if (bytes < 25 * MiB) seconds = 140e-9;
      curve.push_back({bytes, seconds});
    }
    return find_levels(curve, 50 * MiB).size();
  };
  EXPECT_EQ(levels_with(350e-9), 2);
  EXPECT_EQ(levels_with(260e-9), 3);
}

}  // namespace
}  // namespace rigfit::test
