// A kernel that waits on memory, so that its rate follows occupancy. The contract is in src/backends/kernels.hpp.

#define ROW_WORDS 3072

// `live` is room for `count` values, and `count` a constant, so that each gets a register. `passes` is unknown to the
// compiler, which must therefore keep them all while it loads.
FUNCTION u32 sum_tile(GLOBAL const u32* __restrict__ in, u32 first_tile, u32 per_item, u32 passes, u32 total, u32* live,
                      int count) {
  const u32 tile = first_tile + GROUP_ID;
  const u32 across = ROW_WORDS / GROUP_SIZE;
  const u32 down = GROUP_HEIGHT * ROW_WORDS;
  in += tile / across * per_item * down + LOCAL_ROW * ROW_WORDS + tile % across * GROUP_SIZE + LOCAL_ID;
  UNROLLED for (int j = 0; j < count; ++j) live[j] = j;
#pragma unroll 1
  for (u32 pass = 0; pass < passes; ++pass) {
#pragma unroll 1
    for (u32 i = 0; i < per_item; i += 4 * passes, in += 4 * down)
      total += in[0] + in[down] + in[2 * down] + in[3 * down];
    UNROLLED for (int j = 0; j < count; ++j) live[j] = (live[j] ^ total) * 0x9e3779b1u;
  }
  UNROLLED for (int j = 0; j < count; ++j) total += live[j];
  return total;
}

FUNCTION u32 item_of_tile_sum(void) { return (GROUP_ID * GROUP_HEIGHT + LOCAL_ROW) * GROUP_SIZE + LOCAL_ID; }

// OpenCL C has no templates. The shared memory is never read, as `passes` is never 0; it is named so that no compiler
// drops it.
#define TILE_SUM(LIVE)                                                                                             \
  KERNEL tile_sum_##LIVE(GLOBAL const u32* __restrict__ in, GLOBAL u32* __restrict__ sums, u32 first_tile,         \
                         u32 per_item, u32 passes DYNAMIC_SHARED_PARAMETER) {                                      \
    DYNAMIC_SHARED_DECLARATION;                                                                                    \
    u32 live[LIVE + 1];                                                                                            \
    const u32 total = sum_tile(in, first_tile, per_item, passes, passes == 0 ? dynamic_shared[0] : 0, live, LIVE); \
    sums[item_of_tile_sum()] = total;                                                                              \
  }

TILE_SUM(0)
TILE_SUM(32)
TILE_SUM(64)
TILE_SUM(112)
