#include "measure/cache_geometry.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit {
namespace {

double quickest(Chase& chase, const Ring& ring) {
  if (ring.bytes < ring.stride) throw NotObserved("the level is too small for the experiment");
  chase.lay(ring);
  return chase.quickest_hop();
}

// Nodes a large power of two apart share a set, so they hit until there are more of them than ways.
std::optional<int64_t> ways_at(Chase& chase, const ObservedCache& cache, int64_t stride) {
  constexpr int64_t max_ways = 32;
  const double threshold =
      cache.hit_seconds + 0.15 * std::min(cache.miss_seconds - cache.hit_seconds, 3 * cache.hit_seconds);
  int misses_in_a_row = 0;
  for (int64_t nodes = 2; nodes <= max_ways + 3 && nodes * stride <= cache.room_bytes; ++nodes) {
    bool misses = true;
    for (int attempt = 0; attempt < 6 && misses; ++attempt)
      misses = quickest(chase, {nodes * stride, stride}) > threshold;
    misses_in_a_row = misses ? misses_in_a_row + 1 : 0;
    if (misses_in_a_row == 3) return nodes - 3;
  }
  return std::nullopt;
}

// A ring that overflows the cache while it uses every line fits with a node in only every second line.
std::optional<int64_t> line_at(Chase& chase, int64_t footprint_bytes, int repeats) {
  constexpr std::array<int64_t, 5> strides = {32, 64, 128, 256, 512};
  const int64_t bytes = footprint_bytes / strides.back() * strides.back();
  std::array<double, strides.size()> seconds{};
  seconds.fill(1);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    // Downward, so that a prefetcher which pairs lines has just learned that this is useless.
    for (size_t i = strides.size(); i-- > 0;)
      seconds[i] = std::min(seconds[i], quickest(chase, {bytes, strides[i], Ring::Order::random_with_offsets}));
  }
  // The first clear drop counts: while that prefetcher is at work, the larger one comes a stride late.
  const double whole_drop = *std::max_element(seconds.begin(), seconds.end()) - seconds.back();
  for (size_t i = 0; i + 1 < strides.size() && whole_drop > 0.25 * seconds.back(); ++i) {
    if (seconds[i] - seconds[i + 1] > 0.25 * whole_drop) return strides[i];
  }
  return std::nullopt;
}

}  // namespace

int64_t observe_line(Chase& chase, const ObservedCache& cache, int repeats, bool on_cpu) {
  constexpr int64_t max_eighths = 12;
  if (cache.bytes * max_eighths / 8 > cache.room_bytes) throw NotObserved("too little memory may be used");
  // A CPU may fetch each missed line's neighbour, which evicts more lines and so keeps the misses going. The smallest
  // ring that overflows escapes that. It is also near the noise, so its answer must repeat.
  for (int64_t eighths = on_cpu ? 7 : max_eighths; eighths <= max_eighths; ++eighths) {
    const auto line = line_at(chase, cache.bytes * eighths / 8, repeats);
    if (line && (!on_cpu || line == line_at(chase, cache.bytes * eighths / 8, repeats))) return *line;
  }
  throw NotObserved("no stride up to 512 B steadily makes an oversized ring fit");
}

// Walking up through too much memory, a hop misses only when it enters a new sector.
int64_t observe_sector(Chase& chase, const ObservedCache& cache) {
  const int64_t bytes = std::min(cache.room_bytes, 4 * cache.bytes) / 256 * 256;
  const double always = quickest(chase, {bytes, 256, Ring::Order::ascending});
  if (always < 1.5 * cache.hit_seconds) throw NotObserved("the cache fetches ahead");
  int64_t stride = 8;
  while (stride < 256 &&
         quickest(chase, {bytes, stride, Ring::Order::ascending}) < always - 0.25 * (always - cache.hit_seconds))
    stride *= 2;
  return stride;
}

int64_t observe_ways(Chase& chase, const ObservedCache& cache) {
  // The smallest stride that serves from four ways up: larger ones also crowd the TLB's sets.
  const int64_t stride = floor_to_power_of_two(cache.bytes * 7 / 4) / 4;
  const auto ways = ways_at(chase, cache, stride);
  if (!ways || *ways < 2) throw NotObserved("addresses a power of two apart do not meet in one set");
  const double way_bytes = std::log2(static_cast<double>(cache.bytes) / static_cast<double>(*ways));
  if (ways != ways_at(chase, cache, 2 * stride) || std::abs(way_bytes - std::round(way_bytes)) > 0.33)
    throw NotObserved("the conflicts do not fit a plain set-associative cache of this size");
  return *ways;
}

Measurement reread_bandwidth(Bench& bench, int64_t footprint_bytes) {
  const Capabilities& capabilities = bench.capabilities();
  const int64_t turn_bytes = 4 * capabilities.group_size * capabilities.vector_bytes;
  const int64_t bytes = floor_to_power_of_two(std::min(footprint_bytes, capabilities.max_loop_turns * turn_bytes));
  if (bytes < turn_bytes) throw NotObserved("the level is too small for a group's reads");
  const int64_t lap_turns = bytes / turn_bytes;
  const int64_t groups = bench.groups_to_fill(capabilities.runs_on_cpu ? 1 : 8, 4 * capabilities.group_size);
  const std::vector<uint32_t> words = pattern_words(0, bytes / 4);
  const auto input = buffer_of(bench.executor, words);
  const auto sums = bench.executor.allocate(4 * groups * capabilities.group_size, Memory::device);
  Launch launch{&bench.executor.load(KernelId::reread),
                groups,
                {input.get(), sums.get()},
                {static_cast<uint32_t>(bytes / capabilities.vector_bytes), 0}};
  const TimedRun run = [&](int64_t laps) {
    launch.scalars[1] = static_cast<uint32_t>(laps * lap_turns);
    return bench.timed([&] { bench.executor.launch(launch); });
  };
  const int64_t laps = bench.calibrated(run, capabilities.max_loop_turns / lap_turns);
  poison(*sums, 0, 4 * groups * capabilities.group_size);
  Measurement figure = bench.measure(run, laps, static_cast<double>(groups * bytes));

  std::vector<uint32_t> lap_sums(static_cast<size_t>(capabilities.group_size));
  for (size_t word = 0; word < words.size(); ++word)
    lap_sums[word * 4 / capabilities.vector_bytes % capabilities.group_size] += words[word];
  const auto found = read_values<uint32_t>(*sums, 0, groups * capabilities.group_size);
  for (size_t item = 0; item < found.size(); ++item) {
    if (const auto expected = static_cast<uint32_t>(lap_sums[item % lap_sums.size()] * laps); found[item] != expected)
      wrong_result(formatted("sum {} is {:#010x}, not {:#010x}", item, found[item], expected));
  }

  figure.method = "reread/1";
  figure.details.set("working_set_bytes", bytes);
  return figure;
}

}  // namespace rigfit
