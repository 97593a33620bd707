// Peak rates of AMD's matrix cores. The contract is in src/backends/matrix_instructions.hpp.

constexpr int pairs_per_round = 4;
constexpr int keep_last_two = (int)0xeeeeeeeeu;

template <class Element, int count>
using Vector = Element __attribute__((ext_vector_type(count)));
typedef Vector<float, 2> Float2;
typedef Vector<float, 8> Float8;
typedef Vector<float, 16> Float16;
typedef Vector<_Float16, 4> Half4;
typedef Vector<_Float16, 8> Half8;
typedef Vector<_Float16, 16> Half16;
typedef Vector<short, 4> Brain4;
typedef Vector<short, 8> Brain8;
typedef Vector<short, 16> Brain16;
typedef Vector<int, 2> Int2;
typedef Vector<int, 4> Int4;
typedef Vector<int, 8> Int8;
typedef Vector<int, 16> Int16;

// Only the first Distinct lanes of a wave hold operands of their own; the others repeat them.
template <int Wave, int Distinct, int Chains, class A, class B, class D, class Multiply>
FUNCTION void run_wave_chains(const A* as, const B* bs, D* out, u32 rounds, Multiply multiply) {
  const A both[2] = {as[LOCAL_ID % Distinct], as[Distinct + LOCAL_ID % Distinct]};
  const B b = bs[LOCAL_ID % Distinct];
  D sums[Chains];
  UNROLLED for (int chain = 0; chain < Chains; ++chain) sums[chain] = chain;
#pragma unroll 1
  for (u32 round = 0; round < rounds; ++round) {
    UNROLLED for (int i = 0; i < 2 * pairs_per_round * Chains; ++i) {
      sums[i % Chains] = multiply(both[i / Chains % 2], b, sums[i % Chains]);
    }
  }
  out += (GROUP_ID * GROUP_SIZE + LOCAL_ID) / Wave * (Chains * Wave) + LOCAL_ID % Wave;
  UNROLLED for (int chain = 0; chain < Chains; ++chain) out[chain * Wave] = sums[chain];
}

// These macros name a kernel and give it its built-in. `product` is an expression in a, b and d.
#define MATRIX_KERNEL(name, WAVE, DISTINCT, CHAINS, A, B, D, product)                                         \
  KERNEL __launch_bounds__(256) name(const A* as, const B* bs, D* out, u32 rounds) {                          \
    run_wave_chains<WAVE, DISTINCT, CHAINS>(as, bs, out, rounds, [](A a, B b, D d) -> D { return product; }); \
  }

#define MFMA(name, A, D, op) \
  MATRIX_KERNEL(mfma_##name, 64, 64, 2, A, A, D, __builtin_amdgcn_mfma_##op(a, b, d, 0, 0, 0))
#define SPARSE_MFMA(name, A, B, D, op) \
  MATRIX_KERNEL(mfma_##name##_sparse, 64, 64, 2, A, B, D, __builtin_amdgcn_smfmac_##op(a, b, d, keep_last_two, 0, 0))
#define WMMA(name, DISTINCT, A, op)                                          \
  MATRIX_KERNEL(wmma_##name##_fp32_m16n16k16, 32, DISTINCT, 4, A, A, Float8, \
                __builtin_amdgcn_wmma_f32_16x16x16_##op(a, b, d))
#define INTEGER_WMMA(name, DISTINCT, A, op)                                 \
  MATRIX_KERNEL(wmma_##name##_int32_m16n16k16, 32, DISTINCT, 4, A, A, Int8, \
                __builtin_amdgcn_wmma_i32_16x16x16_##op(true, a, true, b, d, false))

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__)
MFMA(fp16_fp32_m32n32k8, Half4, Float16, f32_32x32x8f16)
#endif
#if defined(__gfx90a__) || defined(__gfx942__)
MFMA(bf16_fp32_m32n32k8, Brain4, Float16, f32_32x32x8bf16_1k)
#endif
#if defined(__gfx908__) || defined(__gfx90a__)
MFMA(int8_int32_m32n32k8, int, Int16, i32_32x32x8i8)
#endif
#ifdef __gfx942__
MFMA(int8_int32_m32n32k16, long, Int16, i32_32x32x16_i8)
SPARSE_MFMA(fp16_fp32_m32n32k16, Half4, Half8, Float16, f32_32x32x16_f16)
SPARSE_MFMA(bf16_fp32_m32n32k16, Brain4, Brain8, Float16, f32_32x32x16_bf16)
SPARSE_MFMA(int8_int32_m32n32k32, Int2, Int4, Int16, i32_32x32x32_i8)
MFMA(tf32_fp32_m32n32k4, Float2, Float16, f32_32x32x4_xf32)
MFMA(fp8_fnuz_fp32_m32n32k16, long, Float16, f32_32x32x16_fp8_fp8)
#endif
// CDNA 4 also has CDNA 3's shapes, but reaches its peak only with twice their depth.
#ifdef __gfx950__
typedef Vector<__bf16, 8> Bfloat8;
typedef Vector<__bf16, 16> Bfloat16;
MFMA(fp16_fp32_m32n32k16, Half8, Float16, f32_32x32x16_f16)
MFMA(bf16_fp32_m32n32k16, Bfloat8, Float16, f32_32x32x16_bf16)
MFMA(int8_int32_m32n32k32, Int4, Int16, i32_32x32x32_i8)
SPARSE_MFMA(fp16_fp32_m32n32k32, Half8, Half16, Float16, f32_32x32x32_f16)
SPARSE_MFMA(bf16_fp32_m32n32k32, Bfloat8, Bfloat16, Float16, f32_32x32x32_bf16)
SPARSE_MFMA(int8_int32_m32n32k64, Int4, Int8, Int16, i32_32x32x64_i8)
// The first two zeros choose E4M3 for A and B. A scale is a biased exponent, so 127 is one.
MATRIX_KERNEL(mfma_fp8_fp32_m32n32k64, 64, 64, 2, Int8, Int8, Float16,
              __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4(a, b, d, 0, 0, 0, 127, 0, 127))
// Format 4 is E2M1, of which the instruction reads only the first half of each operand.
FUNCTION Int8 padded(Int4 v) { return Int8{v.x, v.y, v.z, v.w, 0, 0, 0, 0}; }
MATRIX_KERNEL(mfma_fp4_fp32_m32n32k64, 64, 64, 2, Int4, Int4, Float16,
              __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4(padded(a), padded(b), d, 4, 4, 0, 127, 0, 127))
#endif
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
typedef Vector<double, 4> Double4;
MATRIX_KERNEL(mfma_fp64_fp64_m16n16k4, 64, 64, 4, double, double, Double4,
              __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, d, 0, 0, 0))
#endif

#ifdef __GFX11__
WMMA(fp16, 16, Half16, f16_w32)
WMMA(bf16, 16, Brain16, bf16_w32)
INTEGER_WMMA(int8, 16, Int4, iu8_w32)
INTEGER_WMMA(int4, 16, Int2, iu4_w32)
#endif
#ifdef __GFX12__
WMMA(fp16, 32, Half8, f16_w32_gfx12)
WMMA(bf16, 32, Brain8, bf16_w32_gfx12)
WMMA(fp8, 32, Int2, fp8_fp8_w32_gfx12)
INTEGER_WMMA(int8, 32, Int2, iu8_w32_gfx12)
#endif

KEEP_PROGRAM_LOADABLE
