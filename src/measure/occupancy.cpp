// The rate of one memory-bound kernel against its block shape, its registers and its shared memory.

#include "hardware/occupancy.hpp"

#include <algorithm>

#include "base/cleanup.hpp"
#include "base/error.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "measure/benchmarks.hpp"
#include "measure/working_set.hpp"

namespace rigfit {
namespace {

constexpr uint32_t passes = 2;

struct Point {
  int64_t x = 0;
  int64_t y = 1;
  uint32_t live_values = 0;
  int64_t shared_bytes = 0;
};

class TileSums {
 public:
  TileSums(Bench& bench, const Point& point)
      : bench_(bench), point_(point), kernel_(bench.executor.load(kernel_where([&](const KernelInfo& row) {
          return row.live_values == point.live_values;
        }))) {
    if (const int64_t most = kernel_.max_group_size.value_or(threads()); threads() > most)
      throw Error(Failure::unsupported, formatted("this kernel can have {} threads in a block", most));
  }

  Measurement measure() {
    WorkingSet& set = bench_.working_set();
    set.restore(0);
    // A band is one row of tiles. A launch covers whole bands, and the next goes on from there.
    while (per_item_ > 4 * passes && band_bytes() > set.segment_bytes) per_item_ /= 2;
    const int64_t all_bands = set.segment_bytes / band_bytes();
    if (all_bands == 0) throw Error(Failure::unsupported, "too little free memory for a row of such blocks");
    const int64_t wanted = (bench_.capabilities().runs_on_cpu ? 4 * MiB : 512 * MiB) / band_bytes();
    const int64_t bands =
        std::clamp<int64_t>(wanted, 1, std::min(all_bands, bench_.capabilities().max_groups / across()));
    const int64_t items = bands * across() * threads();
    const auto sums = bench_.executor.allocate(4 * items, Memory::device);
    Launch launch{&kernel_,
                  bands * across(),
                  {&set.segment(0), sums.get()},
                  {0, per_item_, passes},
                  Extent{point_.x, point_.y, 1},
                  point_.shared_bytes};
    int64_t launched = 0;
    const TimedRun run = [&](int64_t launches) {
      return bench_.timed([&] {
        for (int64_t i = 0; i < launches; ++i) {
          launch.scalars[0] = static_cast<uint32_t>(launched++ % (all_bands / bands) * launch.groups);
          bench_.executor.launch(launch);
        }
      });
    };
    const int64_t launches = bench_.calibrated(run, 256);
    poison(*sums, 0, 4 * items);
    Measurement figure = bench_.measure(run, launches, static_cast<double>(bands * band_bytes()));
    check(read_values<uint32_t>(*sums, 0, items), launch.scalars[0]);
    if (set.segment_bytes < 4 * set.cache_bytes) figure.flags.emplace_back(flag::may_hit_cache);
    add_prediction(figure);
    return figure;
  }

 private:
  [[nodiscard]] int64_t threads() const { return point_.x * point_.y; }
  [[nodiscard]] int64_t across() const { return tile_row_words / point_.x; }
  [[nodiscard]] int64_t band_bytes() const { return 4 * tile_row_words * point_.y * per_item_; }

  void check(const std::vector<uint32_t>& found, int64_t first_tile) const {
    for (const int64_t item : spot_checks(std::ssize(found), 1024)) {
      const int64_t tile = first_tile + item / threads();
      int64_t word = tile / across() * band_bytes() / 4 + item % threads() / point_.x * tile_row_words +
                     tile % across() * point_.x + item % point_.x;
      std::array<uint32_t, passes> totals{};
      uint32_t total = 0;
      for (uint32_t i = 0; i < per_item_; ++i, word += point_.y * tile_row_words)
        totals[i * passes / per_item_] = total += pattern_word(static_cast<uint32_t>(word) + WorkingSet::seed(0));
      if (const uint32_t expected = tile_sum_result(totals, point_.live_values); found[item] != expected)
        wrong_result(formatted("sum {} is {:#010x}, not {:#010x}", item, found[item], expected));
    }
  }

  void add_prediction(Measurement& figure) const {
    if (!kernel_.registers) return;
    figure.details.set("registers", *kernel_.registers);
    const BlockNeeds needs{static_cast<int>(threads()), static_cast<int>(*kernel_.registers),
                           point_.shared_bytes + kernel_.shared_bytes.value_or(0)};
    if (const auto predicted = predict_occupancy(bench_.device.arch, needs)) {
      figure.details.set("predicted_occupancy", predicted->occupancy);
      figure.details.set("predicted_blocks_per_unit", predicted->blocks_per_unit);
      figure.details.set("limited_by", encode(predicted->limited_by));
    }
  }

  Bench& bench_;
  Point point_;
  Kernel& kernel_;
  uint32_t per_item_ = 64;
};

void sweep(Bench& bench, const std::vector<Point>& points,
           const std::function<Value::Object(const Point&)>& params_of) {
  bench.executor.load(KernelId::tile_sum_0);  // without blocks there is no point to list
  const double usual_seconds = bench.plan.budget_seconds;
  const Cleanup restore([&] { bench.plan.budget_seconds = usual_seconds; });
  bench.plan.budget_seconds /= 2;
  for (const Point& point : points) {
    if (point.x * point.y <= bench.capabilities().max_group_size)
      bench.add_or_skip(params_of(point), [&] { return TileSums(bench, point).measure(); });
  }
  std::vector<Measurement>& figures = bench.findings.measurements;
  const auto best =
      std::max_element(figures.begin(), figures.end(), [](const auto& a, const auto& b) { return a.value < b.value; });
  if (best != figures.end()) best->details.set("best", true);
}

int64_t usual_threads(Bench& bench) {
  // rusticl allows a kernel far fewer threads than its device.
  const int64_t most =
      bench.executor.load(KernelId::tile_sum_0).max_group_size.value_or(bench.capabilities().max_group_size);
  return std::min<int64_t>(256, floor_to_power_of_two(most));
}

}  // namespace

void occupancy_by_threads(Bench& bench) {
  std::vector<Point> points = {{32},   {64},   {96},    {128},    {192},   {256},   {384},    {512},    {768},
                               {1024}, {8, 8}, {16, 8}, {16, 16}, {32, 4}, {32, 8}, {32, 16}, {32, 32}, {64, 4}};
  // A CPU driver compiles the kernel again for each shape.
  if (bench.capabilities().runs_on_cpu) points = {{32}, {64}, {256}, {1024}, {8, 8}, {16, 16}, {32, 8}};
  sweep(bench, points, [](const Point& point) -> Value::Object {
    return {{"threads", point.x * point.y}, {"block", formatted("{}x{}", point.x, point.y)}};
  });
}

void occupancy_by_registers(Bench& bench) {
  std::vector<Point> points;
  for (const KernelInfo& kernel : kernel_table) {
    if (kernel.live_values) points.push_back({.x = usual_threads(bench), .live_values = *kernel.live_values});
  }
  sweep(bench, points, [](const Point& point) -> Value::Object { return {{"live_values", point.live_values}}; });
}

void occupancy_by_shared_memory(Bench& bench) {
  std::vector<Point> points;
  for (const int64_t size : {0, 16, 32, 48, 64, 96, 160}) {
    if (size * KiB <= bench.capabilities().max_shared_bytes)
      points.push_back({.x = usual_threads(bench), .shared_bytes = size * KiB});
  }
  sweep(bench, points, [](const Point& point) -> Value::Object { return {{"shared_bytes", point.shared_bytes}}; });
}

}  // namespace rigfit
