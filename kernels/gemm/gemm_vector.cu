// For OpenCL on a CPU, in fp32. A group is one item, which fills a core's vector unit by itself: it packs TILE_K x
// ITEM_N of B, where the rows cannot evict each other, and passes over it with ITEM_M rows of A at a time.

#define Vector GLUE(float, LANES)
#define LOAD GLUE(vload, LANES)
#define STORE GLUE(vstore, LANES)
#define VECTORS (ITEM_N / LANES)
// A driver's own vload may split a wide vector.
typedef Vector __attribute__((aligned(4))) Unaligned;

FUNCTION Vector load_some(GLOBAL const float* from, int count) {
  if (count >= LANES) return *(GLOBAL const Unaligned*)from;
  float values[LANES];
  for (int i = 0; i < LANES; ++i) values[i] = i < count ? from[i] : 0;
  return LOAD(0, values);
}

FUNCTION void store_some(GLOBAL float* to, int count, Vector vector) {
  if (count >= LANES) {
    *(GLOBAL Unaligned*)to = vector;
    return;
  }
  float values[LANES];
  STORE(vector, 0, values);
  for (int i = 0; i < count; ++i) to[i] = values[i];
}

BOUNDED_KERNEL(1) ENTRY(GEMM_PARAMETERS) {
  Vector panel[TILE_K][VECTORS];
  const Tile tile = own_tile(m, n, k, part_k);
  const int end_row = lesser(tile.row + TILE_M, m), end_column = lesser(tile.column + TILE_N, n);
  c += (u64)tile.part * m * n;

  for (int first = tile.first_k; first < tile.end_k; first += TILE_K) {
    const int depths = lesser(TILE_K, tile.end_k - first);
    for (int column = tile.column; column < end_column; column += ITEM_N) {
      for (int depth = 0; depth < depths; ++depth) {
        UNROLLED for (int j = 0; j < VECTORS; ++j) {
          panel[depth][j] = load_some(b + (u64)(first + depth) * n + column + j * LANES, n - column - j * LANES);
        }
      }

      for (int row = tile.row; row < end_row; row += ITEM_M) {
        GLOBAL const float* rows[ITEM_M];
        Vector sums[ITEM_M][VECTORS];
        UNROLLED for (int i = 0; i < ITEM_M; ++i) {
          rows[i] = a + (u64)lesser(row + i, end_row - 1) * k + first;
          UNROLLED for (int j = 0; j < VECTORS; ++j) sums[i][j] = 0;
        }
        for (int depth = 0; depth < depths; ++depth) {
          UNROLLED for (int i = 0; i < ITEM_M; ++i) {
            UNROLLED for (int j = 0; j < VECTORS; ++j) sums[i][j] += rows[i][depth] * panel[depth][j];
          }
        }
        UNROLLED for (int i = 0; i < ITEM_M; ++i) {
          UNROLLED for (int j = 0; j < VECTORS; ++j) {
            if (row + i >= end_row) continue;
            GLOBAL float* to = c + (u64)(row + i) * n + column + j * LANES;
            const int count = n - column - j * LANES;
            store_some(to, count, first == tile.first_k ? sums[i][j] : sums[i][j] + load_some(to, count));
          }
        }
      }
    }
  }
}
