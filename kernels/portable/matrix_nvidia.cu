// Peak rates of NVIDIA's tensor cores. The contract is in src/backends/matrix_instructions.hpp, and the instructions
// are those of the PTX ISA's chapters on warp-level and warpgroup-level matrix multiply-accumulate.

constexpr u32 pairs_per_round = 4;
constexpr u32 sparsity_metadata = 0xeeeeeeeeu;  // keeps the last two of every four, which is valid in every format

// An instruction's text must be one literal, so the macros below paste it. All else is in functions.
#ifdef __CUDA_ARCH__
#define BETWEEN(first, end) (__CUDA_ARCH__ >= first && __CUDA_ARCH__ < end)
#define SINCE_CUDA(major, minor) (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= major * 100 + minor)

#define IO2(r, i) "+r"(r[i]), "+r"(r[i + 1])
#define IO4(r, i) IO2(r, i), IO2(r, i + 2)
#define IO16(r, i) IO4(r, i), IO4(r, i + 4), IO4(r, i + 8), IO4(r, i + 12)
#define IN2(r) "r"(r[0]), "r"(r[1])
#define IN4(r) IN2(r), "r"(r[2]), "r"(r[3])

// By the number of registers in D, A and B. Sparse instructions are those with four in B.
#define MMA_2_1_1(op, d, a, b) asm volatile(op " {%0,%1},{%2},{%3},{%0,%1};" : IO2(d, 0) : "r"(a[0]), "r"(b[0]))
#define MMA_2_2_1(op, d, a, b) asm volatile(op " {%0,%1},{%2,%3},{%4},{%0,%1};" : IO2(d, 0) : IN2(a), "r"(b[0]))
#define MMA_4_2_1(op, d, a, b) \
  asm volatile(op " {%0,%1,%2,%3},{%4,%5},{%6},{%0,%1,%2,%3};" : IO4(d, 0) : IN2(a), "r"(b[0]))
#define MMA_8_2_2(op, d, a, b)                                                              \
  asm volatile(op " {%0,%1,%2,%3,%4,%5,%6,%7},{%8,%9},{%10,%11},{%0,%1,%2,%3,%4,%5,%6,%7};" \
               : IO4(d, 0), IO4(d, 4)                                                       \
               : IN2(a), IN2(b))
#define MMA_2_4_2(op, d, a, b) asm volatile(op " {%0,%1},{%2,%3,%4,%5},{%6,%7},{%0,%1};" : IO2(d, 0) : IN4(a), IN2(b))
#define MMA_4_4_2(op, d, a, b) \
  asm volatile(op " {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};" : IO4(d, 0) : IN4(a), IN2(b))
#define MMA_2_4_4(op, d, a, b)                                          \
  asm volatile(op " {%0,%1},{%2,%3,%4,%5},{%6,%7,%8,%9},{%0,%1},%10,0;" \
               : IO2(d, 0)                                              \
               : IN4(a), IN4(b), "r"(sparsity_metadata))
#define MMA_4_4_4(op, d, a, b)                                                        \
  asm volatile(op " {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9,%10,%11},{%0,%1,%2,%3},%12,0;" \
               : IO4(d, 0)                                                            \
               : IN4(a), IN4(b), "r"(sparsity_metadata))
#define MMA(D, A, B, op, d, a, b) MMA_##D##_##A##_##B(op, d, a, b)
// A scale is a biased exponent, so each of these bytes scales by one.
#define SCALED_MMA(D, A, B, op, d, a, b)                                                        \
  asm volatile(op " {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3},{%10},{0,0},{%10},{0,0};" \
               : IO4(d, 0)                                                                      \
               : IN4(a), IN2(b), "r"(0x7f7f7f7fu))
#define DOUBLE_MMA_2(op, d, a, b) \
  asm volatile(op " {%0,%1},{%2},{%3},{%0,%1};" : "+d"(d[0]), "+d"(d[1]) : "d"(a[0]), "d"(b[0]))
#define DOUBLE_MMA_4(op, d, a, b)                                       \
  asm volatile(op " {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};" \
               : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])         \
               : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]))
#define DOUBLE_MMA(D, A, B, op, d, a, b) DOUBLE_MMA_##D(op, d, a, b)

#define TEN(tens)                                                                                           \
  "%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4,%" #tens "5,%" #tens "6,%" #tens "7,%" #tens \
  "8,%" #tens "9,"
#define WGMMA(op, tail, d, a, descriptor)                                                                \
  asm volatile("{.reg .pred keep; setp.ne.b32 keep, %70, 0;\n" op " {" TEN() TEN(1) TEN(2) TEN(3) TEN(4) \
                   TEN(5) "%60,%61,%62,%63},{%64,%65,%66,%67},%68," tail ";}"                            \
               : IO16(d, 0), IO16(d, 16), IO16(d, 32), IO16(d, 48)                                       \
               : IN4(a), "l"(descriptor), "r"(sparsity_metadata), "n"(1))

FUNCTION void fence_shared_for_wgmma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
FUNCTION void fence_registers_for_wgmma() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
FUNCTION void await_wgmma() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}
// Keeps the compiler from moving a register's other uses across the asynchronous part.
FUNCTION void pin_register(u32& r) { asm volatile("" : "+r"(r)::"memory"); }
FUNCTION u64 shared_address_of(const void* pointer) { return __cvta_generic_to_shared(pointer); }
#endif

#if SINCE_CUDA(12, 5)
#define SPARSE "mma.sp::ordered_metadata.sync.aligned."
#else
#define SPARSE "mma.sp.sync.aligned."
#endif
#define DENSE "mma.sync.aligned."

// A register whose elements all hold the chain's number, by the type of the sums.
FUNCTION u32 start_fp32(u32 chain) { return __float_as_uint((float)chain); }
FUNCTION u32 start_int32(u32 chain) { return chain; }
FUNCTION double start_fp64(u32 chain) { return chain; }
FUNCTION u32 start_fp16(u32 chain) {
  return chain == 0 ? 0u : chain == 1 ? 0x3c003c00u : chain == 2 ? 0x40004000u : 0x42004200u;
}

// Four independent chains of products in each warp. A lane holds D, A and B registers of the sums and the operands.
template <u32 D, u32 A, u32 B, class Register, class Start, class Multiply>
FUNCTION void run_warp_chains(const Register* as, const Register* bs, Register* out, u32 rounds, Start start,
                              Multiply multiply) {
  const u32 lane = LOCAL_ID % 32;
  Register a[2][A], b[B], d[4][D];
  UNROLLED for (u32 i = 0; i < 2 * A; ++i) a[i / A][i % A] = as[i * 32 + lane];
  UNROLLED for (u32 i = 0; i < B; ++i) b[i] = bs[i * 32 + lane];
  UNROLLED for (u32 i = 0; i < 4 * D; ++i) d[i / D][i % D] = start(i / D);
#pragma unroll 1
  for (u32 round = 0; round < rounds; ++round) {
    UNROLLED for (u32 i = 0; i < 2 * pairs_per_round * 4; ++i) multiply(d[i % 4], a[i / 4 % 2], b);
  }
  out += (GROUP_ID * GROUP_SIZE + LOCAL_ID) / 32 * (4 * D * 32) + lane;
  UNROLLED for (u32 i = 0; i < 4 * D; ++i) out[i * 32] = d[i / D][i % D];
}

// Names a kernel and gives it its instruction. STEP is one of the MMA macros.
#define WARP_KERNEL(Register, STEP, input, accumulate, shape, D, A, B, op)                                         \
  KERNEL mma_##input##_##accumulate##_##shape(const Register* as, const Register* bs, Register* out, u32 rounds) { \
    run_warp_chains<D, A, B>(                                                                                      \
        as, bs, out, rounds, [](u32 chain) { return start_##accumulate(chain); },                                  \
        [](Register(&d)[D], const Register(&a)[A], const Register(&b)[B]) { STEP(D, A, B, op, d, a, b); });        \
  }

#define MMA_KERNEL(...) WARP_KERNEL(u32, MMA, __VA_ARGS__)
#define MMA_KERNELS(input, accumulate, k, twice_k, D, types)                             \
  MMA_KERNEL(input, accumulate, m16n8k##k, D, 4, 2, DENSE "m16n8k" #k ".row.col." types) \
  MMA_KERNEL(input, accumulate, m16n8k##twice_k##_sparse, D, 4, 4, SPARSE "m16n8k" #twice_k ".row.col." types)

#if BETWEEN(700, 750)
MMA_KERNEL(fp16, fp32, m8n8k4, 8, 2, 2, DENSE "m8n8k4.row.col.f32.f16.f16.f32")
#endif
#if BETWEEN(750, 800)
MMA_KERNEL(fp16, fp32, m16n8k8, 4, 2, 1, DENSE "m16n8k8.row.col.f32.f16.f16.f32")
MMA_KERNEL(fp16, fp16, m16n8k8, 2, 2, 1, DENSE "m16n8k8.row.col.f16.f16.f16.f16")
MMA_KERNEL(int8, int32, m8n8k16, 2, 1, 1, DENSE "m8n8k16.row.col.s32.s8.s8.s32")
MMA_KERNEL(int4, int32, m8n8k32, 2, 1, 1, DENSE "m8n8k32.row.col.s32.s4.s4.s32")
#endif
#if BETWEEN(800, 9999)
MMA_KERNELS(tf32, fp32, 8, 16, 4, "f32.tf32.tf32.f32")
MMA_KERNELS(fp16, fp32, 16, 32, 4, "f32.f16.f16.f32")
MMA_KERNELS(fp16, fp16, 16, 32, 2, "f16.f16.f16.f16")
MMA_KERNELS(bf16, fp32, 16, 32, 4, "f32.bf16.bf16.f32")
MMA_KERNELS(int8, int32, 32, 64, 4, "s32.s8.s8.s32")
#endif
// Elsewhere the compiler accepts these two formats, but widens them first.
#if BETWEEN(800, 900)
MMA_KERNELS(int4, int32, 64, 128, 4, "s32.s4.s4.s32")
#endif
#if (BETWEEN(890, 900) || BETWEEN(1200, 9999)) && SINCE_CUDA(12, 4)
MMA_KERNELS(fp8, fp32, 32, 64, 4, "f32.e4m3.e4m3.f32")
#endif
// With fp32 sums, a GeForce of this generation reaches its full fp8 rate only through the block-scaled instruction.
#if BETWEEN(1200, 1300) && (defined(__CUDA_ARCH_FEAT_SM120_ALL) || defined(__CUDA_ARCH_SPECIFIC__))
WARP_KERNEL(u32, SCALED_MMA, fp8, fp32, m16n8k32_scaled, 4, 4, 2,
            DENSE "kind::mxf8f6f4.block_scale.scale_vec::1X.m16n8k32.row.col.f32.e4m3.e4m3.f32.ue8m0")
WARP_KERNEL(u32, SCALED_MMA, fp4, fp32, m16n8k64_scaled, 4, 4, 2,
            DENSE "kind::mxf4nvf4.block_scale.scale_vec::2X.m16n8k64.row.col.f32.e2m1.e2m1.f32.ue8m0")
#endif
// Only these chips have fp64 tensor cores.
#if BETWEEN(800, 860) || BETWEEN(1000, 1010)
WARP_KERNEL(double, DOUBLE_MMA, fp64, fp64, m8n8k4, 2, 1, 1, DENSE "m8n8k4.row.col.f64.f64.f64.f64")
#endif
#if BETWEEN(900, 1000)
WARP_KERNEL(double, DOUBLE_MMA, fp64, fp64, m16n8k8, 4, 4, 2, DENSE "m16n8k8.row.col.f64.f64.f64.f64")
#endif

// A comes from registers. B lies in shared memory as unswizzled cores of 8 rows by 16 bytes: RowCores along k, 128
// bytes apart, and 16 along n. The descriptor counts in units of 16 bytes.
template <u32 RowCores, class Multiply>
FUNCTION void run_warpgroup_chain(const u32* as, const Words* bs, Words* b, u32* out, u32 rounds, Multiply multiply) {
  for (u32 i = LOCAL_ID; i < 128 * RowCores; i += GROUP_SIZE) b[i] = bs[i];
  fence_shared_for_wgmma();
  BARRIER();
  const u64 descriptor = (shared_address_of(b) & 0x3ffff) >> 4 | 8ULL << 16 | (8ULL * RowCores) << 32;
  const u32 lane = LOCAL_ID % 128;
  u32 a[2][4], d[64];
  UNROLLED for (u32 i = 0; i < 8; ++i) a[i / 4][i % 4] = as[i * 128 + lane];
  UNROLLED for (u32 i = 0; i < 64; ++i) d[i] = 0;
  UNROLLED for (u32 i = 0; i < 64; ++i) pin_register(d[i]);
#pragma unroll 1
  for (u32 round = 0; round < rounds; ++round) {
    fence_registers_for_wgmma();
    UNROLLED for (u32 i = 0; i < 2 * pairs_per_round; ++i) multiply(d, a[i % 2], descriptor);
    await_wgmma();
  }
  UNROLLED for (u32 i = 0; i < 64; ++i) pin_register(d[i]);
  out += (GROUP_ID * GROUP_SIZE + LOCAL_ID) / 128 * (64 * 128) + lane;
  UNROLLED for (u32 i = 0; i < 64; ++i) out[i * 128] = d[i];
}

#define WGMMA_KERNEL(input, accumulate, shape, ROW_CORES, op, tail)                                            \
  KERNEL wgmma_##input##_##accumulate##_##shape(const u32* as, const Words* bs, u32* out, u32 rounds) {        \
    SHARED Words b[128 * ROW_CORES];                                                                           \
    run_warpgroup_chain<ROW_CORES>(as, bs, b, out, rounds, [](u32(&d)[64], const u32(&a)[4], u64 descriptor) { \
      WGMMA(op, tail, d, a, descriptor);                                                                       \
    });                                                                                                        \
  }

#define WGMMA_KERNELS(input, accumulate, k, twice_k, types, options)                                    \
  WGMMA_KERNEL(input, accumulate, m64n128k##k, 2, "wgmma.mma_async.sync.aligned.m64n128k" #k "." types, \
               "keep" options)                                                                          \
  WGMMA_KERNEL(input, accumulate, m64n128k##twice_k##_sparse, 4,                                        \
               "wgmma.mma_async.sp.sync.aligned.m64n128k" #twice_k "." types, "%69,0,keep" options)

// The options scale A and B by one, and leave B untransposed.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && SINCE_CUDA(12, 2)
WGMMA_KERNELS(tf32, fp32, 8, 16, "f32.tf32.tf32", ",1,1")
WGMMA_KERNELS(fp16, fp32, 16, 32, "f32.f16.f16", ",1,1,0")
WGMMA_KERNELS(bf16, fp32, 16, 32, "f32.bf16.bf16", ",1,1,0")
WGMMA_KERNELS(fp8, fp32, 32, 64, "f32.e4m3.e4m3", ",1,1")
WGMMA_KERNELS(int8, int32, 32, 64, "s32.s8.s8", "")
#endif

KEEP_PROGRAM_LOADABLE
