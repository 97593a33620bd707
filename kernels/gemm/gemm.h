// What the GEMM kernels share, after the portable prelude.
//
// Each is ENTRY(a, b, c; m, n, k, part_k). A group computes one TILE_M x TILE_N tile over one part of K, and part p
// writes the p-th m x n matrix in `c`. part_k is a multiple of TILE_K.
// Defined by the host: ENTRY, THREADS, the tile, FP16 and BF16, and A_ALIGNED and B_ALIGNED, which say that the rows
// of that matrix hold whole vectors.

#if FP16 || BF16
typedef unsigned short Input;
#else
typedef float Input;
#endif

#ifdef __OPENCL_VERSION__

typedef float4 Quad;
typedef uint2 TwoWords;
#define BOUNDED_KERNEL(resident_groups) __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
FUNCTION float from_fp16(unsigned short bits) { return vload_half(0, (const half*)&bits); }

#else

struct alignas(16) Quad {
  float x, y, z, w;
};
struct alignas(8) TwoWords {
  u32 x, y;
};

#if defined(__CUDA_ARCH__)
#define BOUNDED_KERNEL(resident_groups) KERNEL __launch_bounds__(THREADS, resident_groups)
FUNCTION float from_fp16(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
#elif defined(__HIP_DEVICE_COMPILE__)
#define BOUNDED_KERNEL(resident_groups) KERNEL __launch_bounds__(THREADS)
FUNCTION float from_fp16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
#endif

#endif

#define GEMM_PARAMETERS                                                                                                \
  GLOBAL const Input *__restrict a, GLOBAL const Input *__restrict b, GLOBAL float *__restrict c, int m, int n, int k, \
      int part_k
#define CEILING(x, y) (((x) + (y)-1) / (y))  // sizes arrays, which no function of OpenCL C can

FUNCTION int lesser(int x, int y) { return x < y ? x : y; }

typedef struct {
  int row, column, part, first_k, end_k;
} Tile;

// Groups that run together cover a patch of C eight tiles high, so that they find each other's operands in the cache.
FUNCTION Tile own_tile(int m, int n, int k, int part_k) {
  const int down = CEILING(m, TILE_M), across = CEILING(n, TILE_N);
  const int index = GROUP_ID % (down * across);
  const int band = index / (8 * across) * 8, height = lesser(8, down - band), inside = index - band * across;
  Tile tile;
  tile.row = (band + inside % height) * TILE_M;
  tile.column = inside / height * TILE_N;
  tile.part = GROUP_ID / (down * across);
  tile.first_k = tile.part * part_k;
  tile.end_k = tile.first_k + lesser(part_k, k - tile.first_k);
  return tile;
}

FUNCTION float widened(Input value) {
#if FP16
  return from_fp16(value);
#elif BF16
  return float_from_bits((u32)value << 16);
#else
  return value;
#endif
}

// Zero from the `count`-th on.
FUNCTION Quad load_quad(GLOBAL const Input* from, int count, bool aligned) {
  Quad quad = {0, 0, 0, 0};
  if (!aligned) {
    if (count > 0) quad.x = widened(from[0]);
    if (count > 1) quad.y = widened(from[1]);
    if (count > 2) quad.z = widened(from[2]);
    if (count > 3) quad.w = widened(from[3]);
  } else if (count > 0) {
#if FP16 || BF16
    const TwoWords words = *(GLOBAL const TwoWords*)from;
    quad.x = widened((Input)words.x);
    quad.y = widened((Input)(words.x >> 16));
    quad.z = widened((Input)words.y);
    quad.w = widened((Input)(words.y >> 16));
#else
    quad = *(GLOBAL const Quad*)from;
#endif
  }
  return quad;
}

// C's rows are as long as B's.
FUNCTION void store_quad(GLOBAL float* to, int count, Quad quad) {
#if B_ALIGNED
  if (count > 0) *(GLOBAL Quad*)to = quad;
#else
  if (count > 0) to[0] = quad.x;
  if (count > 1) to[1] = quad.y;
  if (count > 2) to[2] = quad.z;
  if (count > 3) to[3] = quad.w;
#endif
}

FUNCTION Quad add_scaled(Quad sum, float scale, Quad quad) {
  sum.x = MULTIPLY_ADD(scale, quad.x, sum.x);
  sum.y = MULTIPLY_ADD(scale, quad.y, sum.y);
  sum.z = MULTIPLY_ADD(scale, quad.z, sum.z);
  sum.w = MULTIPLY_ADD(scale, quad.w, sum.w);
  return sum;
}
