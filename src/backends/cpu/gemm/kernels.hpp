#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/numbers.hpp"

// What the GEMM kernels of each instruction set offer. As in kernel_table.hpp, nothing here may be code.
namespace rigfit::cpu {

// Of C, held in registers.
struct TileSize {
  int64_t rows;
  int64_t columns;
};

// Packing pays only where each element is used many times. The last three are for fp32 alone.
enum class Path {
  blocks,    // B stays in the cache, block by block
  stream,    // for few rows: B is used once as it passes
  direct,    // for small or thin matrices: both are read in place
  direct_a,  // A is read in place, and B is packed
  dots,      // for few columns: vectors run along k
};

struct Blocking {
  Path path;
  bool prefetches;
  TileSize tile;
  int64_t block_k;
  int64_t block_n;
  int64_t split_m;
  int64_t split_k;
  bool is_alone = false;  // one thread does it all: for a tiny product, meeting the others takes longer
};

inline constexpr int64_t largest_block_k = 1024;  // where A is packed
// Of a packed row of A, in 32-bit words. The extra line spreads the rows over the cache's sets.
inline constexpr int64_t packed_row_words = largest_block_k + 16;

// One thread's piece: some rows of one block of columns. Strides count elements.
struct GemmTask {
  const void* a;
  const void* b;
  float* c;
  int64_t a_stride;
  int64_t b_stride;
  int64_t c_stride;
  int64_t m;
  int64_t n;
  int64_t k;
  float* packed_a;  // a tile's rows; all `m` when streaming
  float* packed_b;  // `block_k` words for each column of the block, rounded up to tiles; one tile's when streaming
};

struct GemmKernels {
  Number input;
  const char* needs;                     // an extension, for cpu_can_run
  std::span<const TileSize> good_tiles;  // the usual best first; any with fewer rows works too
  void (*run)(const GemmTask& task, const Blocking& blocking);
};

extern const std::span<const GemmKernels> sse2_gemm;
extern const std::span<const GemmKernels> avx2_gemm;
extern const std::span<const GemmKernels> avx512_gemm;
extern const std::span<const GemmKernels> neon_gemm;

}  // namespace rigfit::cpu
