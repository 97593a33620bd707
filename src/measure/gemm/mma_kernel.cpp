// The space and first guess of gemm_mma.cu.

#include <algorithm>

#include "base/format.hpp"
#include "base/units.hpp"
#include "measure/gemm/device_kernel.hpp"

namespace rigfit::gemm {
namespace {

class TensorCores final : public DeviceKernel {
 public:
  explicit TensorCores(const Target& target)
      : DeviceKernel(target),
        sm_(target.device.arch.starts_with("sm_") ? parse_integer(target.device.arch.substr(3)).value_or(0) : 0) {}

  [[nodiscard]] std::optional<std::string> why_not(const Problem& problem) const override {
    if ((problem.dtype == Number::fp16 && sm_ >= 75) || (problem.dtype == Number::bf16 && sm_ >= 80))
      return std::nullopt;
    return "no mma.sync with ldmatrix for " + name_of(problem.dtype);
  }

  [[nodiscard]] tune::Space space(const Problem& problem) const override {
    const bool large = problem.m >= 128 && tiles_of(problem, 128, 128) >= 2 * units;
    return space_of(
        {{"tile_m", covering({16, 32, 64, 128, 256}, problem.m, large ? 128 : 16)},
         {"tile_n", covering({64, 128, 256}, problem.n, large ? 128 : 64)},
         {"tile_k", {32, 64}},
         {"warp_m", large ? Value::Array{32, 64} : Value::Array{16, 32, 64}},
         {"warp_n", large ? Value::Array{32, 64} : Value::Array{16, 32, 64}},
         {"stages", sm_ >= 80 ? Value::Array{2, 3, 4, 5} : Value::Array{2}},
         splits(problem)},
        {"warp_m <= tile_m", "tile_m * tile_n >= 2 * warp_m * warp_n", "tile_m * tile_n <= 8 * warp_m * warp_n",
         formatted("2 * stages * tile_k * (tile_m + tile_n) <= {}", capabilities.max_shared_bytes)});
  }

  [[nodiscard]] Value first_guess(const Problem& problem) const override {
    const bool roomy = capabilities.max_shared_bytes >= 144 * KiB;
    const bool large = problem.m > 64 && problem.n > 64 && 4 * tiles_of(problem, 128, 128) >= units;
    const int64_t tile_m = large ? 128 : problem.m > 32 ? 64 : problem.m > 16 ? 32 : 16;
    const int64_t tile_n = large && roomy && tiles_of(problem, 128, 256) >= 2 * units ? 256 : 128;
    return Value::Object{{"tile_m", tile_m},
                         {"tile_n", tile_n},
                         {"tile_k", large && !roomy ? 32 : 64},
                         {"warp_m", std::min<int64_t>(tile_m, 64)},
                         {"warp_n", large ? 64 : 32},
                         {"stages", sm_ >= 80 ? 3 : 2},
                         {"split_k", split_for(problem, tile_m, tile_n, 2)}};
  }

 private:
  [[nodiscard]] Tiling tiling(const Problem& /*problem*/, const Value& config) const override {
    const auto of = [&](const char* name) { return config.at(name).integer(); };
    return {
        .kernel = "gemm_mma",
        .tile_m = of("tile_m"),
        .tile_n = of("tile_n"),
        .tile_k = of("tile_k"),
        .threads = 32 * of("tile_m") * of("tile_n") / (of("warp_m") * of("warp_n")),
        .vector_elements = 8,
        .shared_bytes = 2 * of("stages") * of("tile_k") * (of("tile_m") + of("tile_n")),
        .shared_is_dynamic = true,
        .truncates_sums = true,
        .own = {{"WARP_M", of("warp_m")}, {"WARP_N", of("warp_n")}, {"STAGES", of("stages")}, {"AMPERE", sm_ >= 80}}};
  }

  int64_t sm_;
};

}  // namespace

std::unique_ptr<DeviceKernel> mma_kernel(const Target& target) { return std::make_unique<TensorCores>(target); }

}  // namespace rigfit::gemm
