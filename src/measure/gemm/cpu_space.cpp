#include "measure/gemm/cpu_space.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/units.hpp"

namespace rigfit::gemm {
namespace {

constexpr double max_flops_alone = 2e6;
constexpr double usual_flops_alone = 1e5;
constexpr double min_flops_shared = 1e4;

// Those below `limit`, and the first that covers it.
Value::Array up_to(std::initializer_list<int64_t> sizes, int64_t limit) {
  Value::Array kept;
  for (const int64_t size : sizes) {
    kept.emplace_back(size);
    if (size >= limit) break;
  }
  return kept;
}

std::string tile_text(const Problem& problem, const cpu::TileSize& tile) {
  return formatted("{}x{}", std::min(tile.rows, problem.m), tile.columns);
}

Value::Array tiles_for(const Problem& problem, const cpu::GemmKernels& kernels) {
  Value::Array tiles;
  for (const cpu::TileSize& tile : kernels.good_tiles) {
    const Value text = tile_text(problem, tile);
    if (std::find(tiles.begin(), tiles.end(), text) == tiles.end()) tiles.push_back(text);
    if (problem.m == 1 || problem.n <= 8) break;
  }
  return tiles;
}

// A narrow last panel has too few sums to keep the FMA units busy.
cpu::TileSize best_fitting_tile(const Problem& problem, const cpu::GemmKernels& kernels) {
  const auto last_panel_share = [&](const cpu::TileSize& tile) {
    return static_cast<double>((problem.n - 1) % tile.columns + 1) / static_cast<double>(tile.columns);
  };
  const cpu::TileSize usual = kernels.good_tiles[0];
  const cpu::TileSize other = kernels.good_tiles[1];
  const bool is_ragged = problem.n > usual.columns && problem.n < 8 * usual.columns && last_panel_share(usual) <= 0.5;
  return is_ragged && last_panel_share(other) > 0.5 ? other : usual;
}

bool is_small(const Problem& problem) { return problem.bytes() <= MiB; }

// The likeliest first.
Strings paths_for(const Problem& problem) {
  const auto [m, n, k, dtype] = problem;
  Strings paths;
  const auto offer = [&](const char* path, bool is_worth_it) {
    if (is_worth_it) add_once(paths, path);
  };
  if (dtype == Number::fp32) {
    offer("dots", n <= 6 && k >= 32 * n && m >= n);
    // Rows of 2^n floats would share a few cache sets, which packing avoids.
    const bool has_few_uses = m > 1 && m <= 256 && n <= 1024;
    offer("direct", n <= 96 || (has_few_uses && n % 128 != 0) || (is_small(problem) && m <= 48));
    offer("direct_a", m > 48 && (n <= 256 || k <= 128 || has_few_uses || is_small(problem)));
  }
  offer("stream", m <= 48 && (n > 32 || paths.empty()));
  offer("blocks", m > 8 && (n > 32 || paths.empty()));
  offer("stream", m <= 128 && n > 32);
  if (dtype == Number::fp32 && (std::min({m, n, k}) <= 256 || problem.bytes() <= 16 * MiB)) {
    offer("direct", true);
    offer("direct_a", m > 8);
    offer("dots", n <= 40 && k >= 16);
  }
  return paths;
}

}  // namespace

tune::Space cpu_space(const Problem& problem, const cpu::GemmKernels& kernels, int64_t threads) {
  const Strings paths = paths_for(problem);
  const std::initializer_list<int64_t> splits = {1, 2, 4, 8, 16, 32, 64};
  const int64_t tiles_of_c = (problem.m + 63) / 64 * ((problem.n + 255) / 256);
  const bool streams = has(paths, "stream");
  Value::Array block_k = up_to({8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 4096}, problem.k);
  std::erase_if(block_k, [&](const Value& size) {
    return (!streams && size.integer() < std::min<int64_t>(64, problem.k)) ||
           (size.integer() > 1024 && !has(paths, "dots"));
  });
  const Value::Array tiles = tiles_for(problem, kernels);
  Value::Array alone;
  if (problem.flops() > min_flops_shared) alone.emplace_back(false);
  if (problem.flops() <= max_flops_alone) alone.emplace_back(true);
  const bool splits_k = streams || tiles_of_c < 4 * threads;
  return space_of(
      {{"path", Value::Array(paths.begin(), paths.end())},
       {"tile", tiles},
       {"block_k", block_k},
       {"block_n", up_to({128, 192, 256, 384, 512, 768, 1024, 2048, 4096, 8192}, problem.n)},
       {"split_m", up_to(splits, std::min(4 * threads, problem.m / (problem.n <= 256 ? 4 : 64)))},
       {"split_k", up_to(splits, splits_k ? std::min(4 * threads, problem.k / 64) : 1)},
       {"prefetch", {false, true}},
       {"alone", alone}},
      {formatted("path in ['stream', 'direct'] or block_k >= min(64, {})", problem.k),
       formatted("path == 'stream' or block_k * min(block_n, {}) <= {}", problem.n, 2 * MiB / problem.element_bytes()),
       "path != 'stream' or block_k <= 256", "path == 'dots' or block_k <= 1024",
       // These would change nothing.
       "not (prefetch and path in ['direct', 'direct_a'])", "not alone or split_m * split_k == 1",
       formatted("path != 'dots' or tile == '{}'", tiles.front().text())});
}

Value cpu_first_guess(const Problem& problem, const cpu::GemmKernels& kernels, int64_t threads) {
  const std::string path = paths_for(problem).front();
  const bool streams = path == "stream";
  const bool packs_a = streams || path == "blocks";
  const cpu::TileSize tile = packs_a ? kernels.good_tiles.front() : best_fitting_tile(problem, kernels);
  const int64_t block_n = problem.m == 1 ? 4096 : streams ? 512 : 256;
  // Two tasks a thread, so that a slow core holds the others up less. Small ones stay in their own core's cache.
  const int64_t tasks = is_small(problem) || !packs_a ? threads : 2 * threads;
  const int64_t wanted_parts = (tasks * std::min(block_n, problem.n) + problem.n - 1) / problem.n;
  // Threads that split the rows each read all of B.
  const bool has_long_k = problem.k >= 16 * std::max(problem.m, problem.n) && problem.k >= 1024;
  const int64_t split_m = has_long_k ? 1 : std::clamp<int64_t>(problem.m / (packs_a ? 128 : 8), 1, wanted_parts);
  const int64_t stream_k = problem.m <= tile.rows && problem.m > 1 ? 8 : 64;
  const int64_t block_k = streams ? stream_k : path == "dots" ? 4096 / problem.n : packs_a ? 384 : 256;
  const int64_t max_split_k = has_long_k || streams ? wanted_parts / split_m : 1;
  return Value::Object{{"path", path},        {"tile", tile_text(problem, tile)},
                       {"block_k", block_k},  {"block_n", block_n},
                       {"split_m", split_m},  {"split_k", std::clamp<int64_t>(problem.k / 256, 1, max_split_k)},
                       {"prefetch", packs_a}, {"alone", problem.flops() <= usual_flops_alone}};
}

cpu::Blocking blocking_of(const Value& config) {
  static const std::map<std::string, cpu::Path> paths = {{"blocks", cpu::Path::blocks},
                                                         {"stream", cpu::Path::stream},
                                                         {"direct", cpu::Path::direct},
                                                         {"direct_a", cpu::Path::direct_a},
                                                         {"dots", cpu::Path::dots}};
  const Strings tile = split(config.at("tile").text(), 'x');
  return {.path = paths.at(config.at("path").text()),
          .prefetches = config.at("prefetch").flag(),
          .tile = {*parse_integer(tile.front()), *parse_integer(tile.back())},
          .block_k = config.at("block_k").integer(),
          .block_n = config.at("block_n").integer(),
          .split_m = config.at("split_m").integer(),
          .split_k = config.at("split_k").integer(),
          .is_alone = config.at("alone").flag()};
}

}  // namespace rigfit::gemm
