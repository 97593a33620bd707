#include <emmintrin.h>

#include "backends/cpu/gemm/paths.hpp"

namespace rigfit::cpu {
namespace {

struct Fp32 {
  using Floats = float __attribute__((vector_size(16)));
  using Element = float;
  static constexpr int64_t depth = 1;
  static constexpr int64_t max_vectors = 4;
  static constexpr int64_t max_rows(int64_t vectors) { return vectors <= 2 ? 4 : 6 - vectors; }

  static Floats splat(const float* word) { return _mm_set1_ps(*word); }
  static Floats multiply_add(Floats sums, Floats a, Floats b) { return sums + a * b; }
  static Floats words(const float* row, const float* /*second*/) { return _mm_loadu_ps(row); }
  static Floats load_first(const float* from, int64_t count) {
    return Floats{from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
  }
  static void store_first(float* to, int64_t count, Floats values) {
    for (int64_t i = 0; i < count; ++i) to[i] = values[i];
  }
  static void hold_in_register(Floats& /*values*/) {}
};

constexpr std::array<TileSize, 3> tiles = {{{3, 12}, {4, 8}, {2, 16}}};
constexpr std::array<GemmKernels, 1> kernels = {{{Number::fp32, nullptr, tiles, run_any_path<Fp32>}}};

}  // namespace

constinit const std::span<const GemmKernels> sse2_gemm = kernels;

}  // namespace rigfit::cpu
