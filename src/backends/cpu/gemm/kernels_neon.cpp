#include <arm_neon.h>

#include "backends/cpu/gemm/paths.hpp"

namespace rigfit::cpu {
namespace {

struct Fp32 {
  using Floats = float __attribute__((vector_size(16)));
  using Element = float;
  static constexpr int64_t depth = 1;
  static constexpr int64_t max_vectors = 6;
  static constexpr int64_t max_rows(int64_t vectors) { return vectors <= 3 ? 8 : 24 / vectors; }

  static Floats splat(const float* word) { return vld1q_dup_f32(word); }
  static Floats multiply_add(Floats sums, Floats a, Floats b) { return vfmaq_f32(sums, a, b); }
  static Floats words(const float* row, const float* /*second*/) { return vld1q_f32(row); }
  static Floats load_first(const float* from, int64_t count) {
    return Floats{from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
  }
  static void store_first(float* to, int64_t count, Floats values) {
    for (int64_t i = 0; i < count; ++i) to[i] = values[i];
  }
  static void hold_in_register(Floats& /*values*/) {}
};

// Widened while it is packed, since asimdhp itself can only sum in fp16.
struct Fp16 : Fp32 {
  using Element = uint16_t;

  static Floats words(const uint16_t* row, const uint16_t* /*second*/) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(row)));
  }
};

constexpr std::array<TileSize, 4> tiles = {{{6, 16}, {4, 24}, {8, 12}, {4, 16}}};
constexpr std::array<GemmKernels, 2> kernels = {
    {{Number::fp32, nullptr, tiles, run_any_path<Fp32>}, {Number::fp16, "asimdhp", tiles, GemmLoops<Fp16>::run}}};

}  // namespace

constinit const std::span<const GemmKernels> neon_gemm = kernels;

}  // namespace rigfit::cpu
