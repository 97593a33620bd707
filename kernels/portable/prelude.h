// Lets one kernel source build as CUDA, HIP and OpenCL C. Tests also build the CUDA branch as host C++.

#ifdef __OPENCL_VERSION__

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT ON

typedef uint u32;
typedef ulong u64;

#define KERNEL __kernel void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local
#define IN_SHARED __local
#define GROUP_ID ((u32)get_group_id(0))
#define GROUP_SIZE ((u32)get_local_size(0))
#define LOCAL_ID ((u32)get_local_id(0))
#define GROUP_HEIGHT ((u32)get_local_size(1))
#define LOCAL_ROW ((u32)get_local_id(1))
#define DYNAMIC_SHARED_PARAMETER , __local u32* dynamic_shared
#define DYNAMIC_SHARED_DECLARATION
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
// Contracted where the hardware has FMA. fma() itself would be emulated where it has not.
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))

FUNCTION float float_from_bits(u32 bits) { return as_float(bits); }
FUNCTION u64 read_cycles(void) { return 0; }
FUNCTION u64 read_nanoseconds(void) { return 0; }

// A CPU driver runs a work item on one core, so there an item must fill the vector unit by itself.
#define GLUE_(a, b) a##b
#define GLUE(a, b) GLUE_(a, b)
#if LANES > 1
#define REAL_VECTOR GLUE(REAL, LANES)
#else
#define REAL_VECTOR REAL
#endif

#if WORDS == 16
typedef uint16 Words;
FUNCTION Words word_indices(void) { return (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15); }
FUNCTION uint4 folded_to_four(Words words) { return words.lo.lo + words.lo.hi + words.hi.lo + words.hi.hi; }
FUNCTION Words add_twice(Words a, Words b) { return as_uint16(as_float16(a) + 2.0f * as_float16(b)); }
#else
typedef uint4 Words;
FUNCTION Words word_indices(void) { return (uint4)(0, 1, 2, 3); }
FUNCTION uint4 folded_to_four(Words words) { return words; }
FUNCTION Words add_twice(Words a, Words b) { return as_uint4(as_float4(a) + 2.0f * as_float4(b)); }
#endif

FUNCTION Words splat(u32 word) { return (Words)(word); }
FUNCTION u32 sum_of_words(Words words) {
  const uint4 four = folded_to_four(words);
  return four.x + four.y + four.z + four.w;
}

#else

typedef unsigned int u32;
typedef unsigned long long u64;

#define KERNEL extern "C" __global__ void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define IN_SHARED
#define GROUP_ID blockIdx.x
#define GROUP_SIZE blockDim.x
#define LOCAL_ID threadIdx.x
#define GROUP_HEIGHT blockDim.y
#define LOCAL_ROW threadIdx.y
#define DYNAMIC_SHARED_PARAMETER
#ifndef DYNAMIC_SHARED_DECLARATION
#define DYNAMIC_SHARED_DECLARATION extern __shared__ u32 dynamic_shared[]
#endif
#define BARRIER() __syncthreads()
#define MULTIPLY_ADD(a, b, c) fma(a, b, c)
#define LANES 1
#define REAL_VECTOR REAL
#define WORDS 4

FUNCTION float float_from_bits(u32 bits) { return __uint_as_float(bits); }

#ifdef __CUDA_ARCH__
FUNCTION u64 read_cycles() { return (u64)clock64(); }
FUNCTION u64 read_nanoseconds() {
  u64 nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds)::"memory");
  return nanoseconds;
}
#else
// AMD's counters differ in width and rate from one architecture to the next.
FUNCTION u64 read_cycles() { return 0; }
FUNCTION u64 read_nanoseconds() { return 0; }
#endif

// Aligned so that each access is one 128-bit instruction.
struct alignas(16) Words {
  u32 x, y, z, w;
};

FUNCTION Words operator+(Words a, Words b) { return Words{a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
FUNCTION Words operator*(Words a, Words b) { return Words{a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w}; }
FUNCTION Words operator^(Words a, Words b) { return Words{a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w}; }
FUNCTION Words operator&(Words a, Words b) { return Words{a.x & b.x, a.y & b.y, a.z & b.z, a.w & b.w}; }
FUNCTION Words operator|(Words a, Words b) { return Words{a.x | b.x, a.y | b.y, a.z | b.z, a.w | b.w}; }
FUNCTION Words operator>>(Words a, Words b) { return Words{a.x >> b.x, a.y >> b.y, a.z >> b.z, a.w >> b.w}; }

FUNCTION Words word_indices() { return Words{0, 1, 2, 3}; }
FUNCTION u32 sum_of_words(Words words) { return words.x + words.y + words.z + words.w; }
FUNCTION Words splat(u32 word) { return Words{word, word, word, word}; }
// a + 2 b, with the words taken as floats.
FUNCTION u32 add_twice(u32 a, u32 b) { return __float_as_uint(__uint_as_float(a) + 2.0f * __uint_as_float(b)); }
FUNCTION Words add_twice(Words a, Words b) {
  return Words{add_twice(a.x, b.x), add_twice(a.y, b.y), add_twice(a.z, b.z), add_twice(a.w, b.w)};
}

#endif

#define UNROLLED _Pragma("unroll")

// For a program that may hold no other kernel: some drivers refuse an empty one.
#ifndef KEEP_PROGRAM_LOADABLE
#define KEEP_PROGRAM_LOADABLE \
  KERNEL placeholder(GLOBAL u32* out) { out[0] = 0; }
#endif
