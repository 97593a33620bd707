// The spaces and first guesses of gemm_tiled.cu, gemm_rows.cu and gemm_vector.cu.

#include <algorithm>

#include "base/format.hpp"
#include "base/units.hpp"
#include "measure/gemm/device_kernel.hpp"

namespace rigfit::gemm {
namespace {

class Tiled final : public DeviceKernel {
 public:
  explicit Tiled(const Target& target) : DeviceKernel(target), has_many_registers_(target.backend == Backend::cuda) {}

  [[nodiscard]] std::optional<std::string> why_not(const Problem& /*problem*/) const override { return std::nullopt; }

  [[nodiscard]] tune::Space space(const Problem& problem) const override {
    const int64_t least = tiles_of(problem, 128, 128) >= 2 * units ? 64 : 16;
    return space_of(
        {{"tile_m", covering({16, 32, 64, 128, 256}, problem.m, least)},
         {"tile_n", covering({32, 64, 128, 256}, std::max<int64_t>(problem.n, 64), least)},
         {"tile_k", {8, 16, 32}},
         {"item_m", {4, 8, 16}},
         {"item_n", {4, 8, 16}},
         splits(problem)},
        {"tile_m >= 4 * item_m and tile_n >= 8 * item_n", "item_m * item_n <= 128",
         formatted("tile_m * tile_n <= {} * item_m * item_n", std::min<int64_t>(capabilities.max_group_size, 256)),
         // A thread holds at most 32 values on their way to shared memory.
         "tile_k * (tile_m + tile_n) * item_m * item_n <= 32 * tile_m * tile_n",
         formatted("8 * tile_k * (tile_m + 4 + tile_n) <= {}", std::min(capabilities.max_shared_bytes, 48 * KiB))});
  }

  [[nodiscard]] Value first_guess(const Problem& problem) const override {
    const bool large = problem.m > 64 && problem.n > 64 && 4 * tiles_of(problem, 128, 128) >= units;
    const int64_t tile_m = large ? 128 : problem.m > 32 ? 64 : problem.m > 16 ? 32 : 16;
    const bool wide = large && has_many_registers_ && problem.n > 128 && tiles_of(problem, 128, 256) >= 2 * units;
    const int64_t tile_n = wide ? 256 : large ? 128 : 64;
    return Value::Object{{"tile_m", tile_m},         {"tile_n", tile_n},
                         {"tile_k", large ? 8 : 16}, {"item_m", tile_m >= 64 ? 8 : 4},
                         {"item_n", tile_n / 16},    {"split_k", split_for(problem, tile_m, tile_n, large ? 2 : 8)}};
  }

 private:
  [[nodiscard]] Tiling tiling(const Problem& /*problem*/, const Value& config) const override {
    const auto of = [&](const char* name) { return config.at(name).integer(); };
    return {.kernel = "gemm_tiled",
            .tile_m = of("tile_m"),
            .tile_n = of("tile_n"),
            .tile_k = of("tile_k"),
            .threads = of("tile_m") * of("tile_n") / (of("item_m") * of("item_n")),
            .shared_bytes = 8 * of("tile_k") * (of("tile_m") + 4 + of("tile_n")),
            .own = {{"ITEM_M", of("item_m")}, {"ITEM_N", of("item_n")}}};
  }

  bool has_many_registers_;
};

class Rows final : public DeviceKernel {
 public:
  using DeviceKernel::DeviceKernel;

  [[nodiscard]] std::optional<std::string> why_not(const Problem& problem) const override {
    if (problem.m <= 8) return std::nullopt;
    return "more than 8 rows";
  }

  [[nodiscard]] tune::Space space(const Problem& problem) const override {
    return space_of({{"tile_n", covering({32, 64, 128, 256}, problem.n)},
                     {"threads", covering({64, 128, 256, 512}, capabilities.max_group_size)},
                     {"run", {4, 8, 16}},
                     splits(problem)});
  }

  [[nodiscard]] Value first_guess(const Problem& problem) const override {
    return Value::Object{{"tile_n", 128}, {"threads", 256}, {"run", 8}, {"split_k", split_for(problem, 8, 128, 4)}};
  }

 private:
  [[nodiscard]] Tiling tiling(const Problem& problem, const Value& config) const override {
    const auto of = [&](const char* name) { return config.at(name).integer(); };
    return {.kernel = "gemm_rows",
            .tile_m = problem.m,
            .tile_n = of("tile_n"),
            .tile_k = of("run") * of("threads") * 4 / of("tile_n"),
            .threads = of("threads"),
            .shared_bytes = 16 * of("threads")};
  }
};

class Vectors final : public DeviceKernel {
 public:
  explicit Vectors(const Target& target)
      : DeviceKernel(target),
        // The driver's native vector, as the arithmetic kernels use it.
        lanes_(std::clamp<int64_t>(target.executor.load(KernelId::fma_fp32).values_per_item / portable_chains, 4, 16)) {
  }

  [[nodiscard]] std::optional<std::string> why_not(const Problem& problem) const override {
    if (problem.dtype != Number::fp32) return "the kernel for OpenCL on a CPU takes only fp32";
    if (problem.k > capabilities.max_loop_turns / narrow_turns_per_depth)
      return "the driver would cut short a loop this long";
    return std::nullopt;
  }

  [[nodiscard]] tune::Space space(const Problem& problem) const override {
    if (has_short_loops()) {
      return space_of({{"tile_m", {6, 12}},
                       {"tile_n", {2 * lanes_}},
                       {"tile_k", {128}},
                       {"item_m", {6}},
                       {"item_n", {2 * lanes_}},
                       {"split_k", {1}}});
    }
    return space_of({{"tile_m", covering({48, 96, 192, 384, 768}, problem.m)},
                     {"tile_n", covering({64, 128, 256, 512, 1024, 2048}, problem.n)},
                     {"tile_k", covering({8, 16, 32, 64, 128, 256, 512}, problem.k, problem.m > 48 ? 64 : 8)},
                     {"item_m", covering({4, 6, 8, 12}, problem.m)},
                     {"item_n", {2 * lanes_, 4 * lanes_}},
                     splits(problem)},
                    {formatted("item_m * item_n <= {}", 24 * lanes_)});
  }

  [[nodiscard]] Value first_guess(const Problem& problem) const override {
    if (has_short_loops()) {
      return Value::Object{{"tile_m", 12}, {"tile_n", 2 * lanes_}, {"tile_k", 128},
                           {"item_m", 6},  {"item_n", 2 * lanes_}, {"split_k", 1}};
    }
    const bool streams = problem.m <= 12;
    const int64_t tile_m = streams ? 48 : 384;
    const int64_t tile_n = streams ? 1024 : 128;
    return Value::Object{{"tile_m", tile_m},
                         {"tile_n", tile_n},
                         {"tile_k", streams ? 16 : 128},
                         {"item_m", 6},
                         {"item_n", lanes_ == 16 ? 64 : 2 * lanes_},  // only AVX-512 has 32 such registers
                         {"split_k", split_for(problem, tile_m, tile_n, 1)}};
  }

 private:
  // One item loops over a whole tile, so under llvmpipe's limit on loops only a narrow tile is finished.
  static constexpr int64_t narrow_turns_per_depth = 12;
  [[nodiscard]] bool has_short_loops() const { return capabilities.max_loop_turns < Capabilities{}.max_loop_turns; }

  [[nodiscard]] Tiling tiling(const Problem& problem, const Value& config) const override {
    const auto of = [&](const char* name) { return config.at(name).integer(); };
    return {.kernel = "gemm_vector",
            .tile_m = of("tile_m"),
            .tile_n = of("tile_n"),
            .tile_k = of("tile_k"),
            .vector_elements = 1,
            .own = {{"ITEM_M", std::min(of("item_m"), problem.m)}, {"ITEM_N", of("item_n")}, {"LANES", lanes_}}};
  }

  int64_t lanes_;
};

}  // namespace

std::unique_ptr<DeviceKernel> tiled_kernel(const Target& target) { return std::make_unique<Tiled>(target); }
std::unique_ptr<DeviceKernel> rows_kernel(const Target& target) { return std::make_unique<Rows>(target); }
std::unique_ptr<DeviceKernel> vector_kernel(const Target& target) { return std::make_unique<Vectors>(target); }

}  // namespace rigfit::gemm
