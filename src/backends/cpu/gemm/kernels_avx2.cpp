#include <immintrin.h>

#include "backends/cpu/gemm/paths.hpp"

namespace rigfit::cpu {
namespace {

struct Fp32 {
  using Floats = float __attribute__((vector_size(32)));
  using Element = float;
  static constexpr int64_t depth = 1;
  static constexpr int64_t max_vectors = 3;
  static constexpr int64_t max_rows(int64_t vectors) { return vectors <= 2 ? 6 : 4; }

  static Floats splat(const float* word) { return _mm256_set1_ps(*word); }
  static Floats multiply_add(Floats sums, Floats a, Floats b) { return _mm256_fmadd_ps(a, b, sums); }
  static Floats words(const float* row, const float* /*second*/) { return _mm256_loadu_ps(row); }
  static __m256i first_lanes(int64_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }
  static Floats load_first(const float* from, int64_t count) { return _mm256_maskload_ps(from, first_lanes(count)); }
  // In pieces, since a masked store takes dozens of cycles on Zen.
  static void store_first(float* to, int64_t count, Floats values) {
    __m128 part = _mm256_castps256_ps128(values);
    if ((count & 4) != 0) {
      _mm_storeu_ps(to, part);
      part = _mm256_extractf128_ps(values, 1);
      to += 4;
    }
    if ((count & 2) != 0) {
      _mm_storel_pi(reinterpret_cast<__m64*>(to), part);
      part = _mm_movehl_ps(part, part);
      to += 2;
    }
    if ((count & 1) != 0) _mm_store_ss(to, part);
  }
  static void hold_in_register(Floats& values) { asm("" : "+x"(values)); }
};

constexpr std::array<TileSize, 3> tiles = {{{6, 16}, {4, 24}, {4, 16}}};
constexpr std::array<GemmKernels, 1> kernels = {{{Number::fp32, nullptr, tiles, run_any_path<Fp32>}}};

}  // namespace

constinit const std::span<const GemmKernels> avx2_gemm = kernels;

}  // namespace rigfit::cpu
