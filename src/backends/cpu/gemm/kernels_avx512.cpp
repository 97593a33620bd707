#include <immintrin.h>

#include "backends/cpu/gemm/paths.hpp"

namespace rigfit::cpu {
namespace {

struct Fp32 {
  using Floats = float __attribute__((vector_size(64)));
  using Element = float;
  static constexpr int64_t depth = 1;
  static constexpr int64_t max_vectors = 4;
  static constexpr int64_t max_rows(int64_t vectors) { return vectors <= 2 ? 12 : 24 / vectors; }

  static Floats splat(const float* word) { return _mm512_set1_ps(*word); }
  static Floats multiply_add(Floats sums, Floats a, Floats b) { return _mm512_fmadd_ps(a, b, sums); }
  static Floats words(const float* row, const float* /*second*/) { return _mm512_loadu_ps(row); }
  static __mmask16 first_lanes(int64_t count) { return static_cast<__mmask16>((1U << count) - 1); }
  static Floats load_first(const float* from, int64_t count) { return _mm512_maskz_loadu_ps(first_lanes(count), from); }
  static void store_first(float* to, int64_t count, Floats values) {
    _mm512_mask_storeu_ps(to, first_lanes(count), values);
  }
  static void hold_in_register(Floats& values) { asm("" : "+v"(values)); }
};

constexpr __mmask16 all_lanes = 0xffff;  // GCC 12 warns about the unmasked conversions
__m256i halves_at(const uint16_t* row) { return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row)); }

// Widened while it is packed, since avx512_fp16 itself can only sum in fp16.
struct Fp16 : Fp32 {
  using Element = uint16_t;

  static Floats words(const uint16_t* row, const uint16_t* /*second*/) {
    return _mm512_maskz_cvtph_ps(all_lanes, halves_at(row));
  }
};

struct Bf16 : Fp32 {
  using Element = uint16_t;
  static constexpr int64_t depth = 2;

  // In assembly, so that the compiler cannot use the extension elsewhere in this file.
  static Floats multiply_add(Floats sums, Floats a, Floats b) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
  }
  static Floats words(const uint16_t* first, const uint16_t* second) {
    using Words = uint32_t __attribute__((vector_size(64)));
    const auto widened = [](const uint16_t* row) {
      return __builtin_bit_cast(Words, _mm512_maskz_cvtepu16_epi32(all_lanes, halves_at(row)));
    };
    return __builtin_bit_cast(Floats, widened(first) | widened(second) << 16);
  }
};

constexpr std::array<TileSize, 5> tiles = {{{6, 64}, {8, 48}, {12, 32}, {8, 32}, {4, 64}}};
constexpr std::array<GemmKernels, 3> kernels = {{{Number::fp32, nullptr, tiles, run_any_path<Fp32>},
                                                 {Number::fp16, "avx512_fp16", tiles, GemmLoops<Fp16>::run},
                                                 {Number::bf16, "avx512_bf16", tiles, GemmLoops<Bf16>::run}}};

}  // namespace

constinit const std::span<const GemmKernels> avx512_gemm = kernels;

}  // namespace rigfit::cpu
