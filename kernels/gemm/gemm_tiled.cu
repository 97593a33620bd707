// A tile of C from two stages of shared memory, ITEM_M x ITEM_N of it in each thread's registers.

#define THREADS_N (TILE_N / ITEM_N)
// A warp is 4 x 8 threads, whose quads lie side by side: its reads of shared memory are 64 and 128 contiguous bytes.
#define LANES_M 4
#define LANES_N 8
#define QUADS_M (ITEM_M / 4)
#define QUADS_N (ITEM_N / 4)

// A is stored transposed. A warp writes 16 rows at two depths four apart, which this pitch puts 16 banks apart.
#define A_PITCH (TILE_M + 4)
#define A_QUADS (TILE_M * TILE_K / 4)
#define B_QUADS (TILE_K * TILE_N / 4)
#define A_TURNS CEILING(A_QUADS, THREADS)
#define B_TURNS CEILING(B_QUADS, THREADS)

// In each turn, a thread moves one quad of a tile. These tell which.
FUNCTION u32 slot_of(int turn) { return LOCAL_ID + turn * THREADS; }
FUNCTION bool has_slot(int turn, int quads) { return (turn + 1) * THREADS <= quads || slot_of(turn) < (u32)quads; }
FUNCTION int a_row(int turn) { return slot_of(turn) / 2 % TILE_M; }
FUNCTION int a_depth(int turn) { return slot_of(turn) % 2 * 4 + slot_of(turn) / (2 * TILE_M) * 8; }
FUNCTION int b_depth(int turn) { return slot_of(turn) / (TILE_N / 4); }
FUNCTION int b_column(int turn) { return slot_of(turn) % (TILE_N / 4) * 4; }

// A thread's part of the next stage, on its way from global to shared memory.
typedef struct {
  GLOBAL const Input* a_from[A_TURNS];
  GLOBAL const Input* b_from[B_TURNS];
  Quad a[A_TURNS], b[B_TURNS];
} Prefetch;

// Global memory to registers, with zeros beyond the `left` of K and the `columns` of B that remain.
FUNCTION void fetch(Prefetch* next, int left, int n, int columns) {
  UNROLLED for (int turn = 0; turn < A_TURNS; ++turn) {
    if (has_slot(turn, A_QUADS)) next->a[turn] = load_quad(next->a_from[turn], left - a_depth(turn), A_ALIGNED);
    next->a_from[turn] += TILE_K;
  }
  UNROLLED for (int turn = 0; turn < B_TURNS; ++turn) {
    const int count = b_depth(turn) < left ? columns - b_column(turn) : 0;
    if (has_slot(turn, B_QUADS)) next->b[turn] = load_quad(next->b_from[turn], count, B_ALIGNED);
    next->b_from[turn] += (u64)TILE_K * n;
  }
}

// Registers to shared memory.
FUNCTION void stash(const Prefetch* next, IN_SHARED Quad* a_tile, IN_SHARED Quad* b_tile) {
  UNROLLED for (int turn = 0; turn < A_TURNS; ++turn) {
    if (!has_slot(turn, A_QUADS)) continue;
    IN_SHARED float* to = (IN_SHARED float*)a_tile + a_depth(turn) * A_PITCH + a_row(turn);
    to[0] = next->a[turn].x;
    to[A_PITCH] = next->a[turn].y;
    to[2 * A_PITCH] = next->a[turn].z;
    to[3 * A_PITCH] = next->a[turn].w;
  }
  UNROLLED for (int turn = 0; turn < B_TURNS; ++turn) {
    if (has_slot(turn, B_QUADS)) b_tile[slot_of(turn)] = next->b[turn];
  }
}

// What a thread multiplies at one depth.
typedef struct {
  Quad a[QUADS_M], b[QUADS_N];
} Factors;

// From pointers that change only with the stage, so that every read has a constant offset.
FUNCTION void read_factors(Factors* factors, IN_SHARED const Quad* a_read, IN_SHARED const Quad* b_read, int depth) {
  UNROLLED for (int i = 0; i < QUADS_M; ++i) factors->a[i] = a_read[depth * (A_PITCH / 4) + i * LANES_M];
  UNROLLED for (int j = 0; j < QUADS_N; ++j) factors->b[j] = b_read[depth * (TILE_N / 4) + j * LANES_N];
}

// 64 sums leave room for two groups of 256 on a unit, if the compiler keeps to 128 registers.
BOUNDED_KERNEL(THREADS == 256 && ITEM_M * ITEM_N <= 64 ? 2 : 1) ENTRY(GEMM_PARAMETERS) {
  SHARED Quad a_tiles[2][TILE_K * A_PITCH / 4];
  SHARED Quad b_tiles[2][B_QUADS];
  const Tile tile = own_tile(m, n, k, part_k);
  const u32 warp = LOCAL_ID / 32, lane = LOCAL_ID % 32;
  // Neighbours share B, and every second lane shares A, so that half a warp reads at most 128 bytes.
  const int quad_row = warp / (THREADS_N / LANES_N) * LANES_M * QUADS_M + lane / 16 * 2 + lane % 2;
  const int quad_column = warp % (THREADS_N / LANES_N) * LANES_N * QUADS_N + lane / 2 % LANES_N;

  // Rows beyond the edge repeat the last one, and are not stored.
  Prefetch next;
  UNROLLED for (int turn = 0; turn < A_TURNS; ++turn) {
    next.a_from[turn] = a + (u64)lesser(tile.row + a_row(turn), m - 1) * k + tile.first_k + a_depth(turn);
  }
  UNROLLED for (int turn = 0; turn < B_TURNS; ++turn) {
    next.b_from[turn] = b + (u64)(tile.first_k + b_depth(turn)) * n + tile.column + b_column(turn);
  }

  const Quad zero = {0, 0, 0, 0};
  Quad sums[ITEM_M][QUADS_N];
  UNROLLED for (int i = 0; i < ITEM_M; ++i) { UNROLLED for (int j = 0; j < QUADS_N; ++j) sums[i][j] = zero; }

  Factors factors[2];
  const int columns = n - tile.column;
  int stage = 0;
  IN_SHARED const Quad* a_read = a_tiles[0] + quad_row;
  IN_SHARED const Quad* b_read = b_tiles[0] + quad_column;
  fetch(&next, tile.end_k - tile.first_k, n, columns);
  stash(&next, a_tiles[0], b_tiles[0]);
  BARRIER();
  fetch(&next, tile.end_k - tile.first_k - TILE_K, n, columns);
  read_factors(&factors[0], a_read, b_read, 0);
  for (int left = tile.end_k - tile.first_k; left > 0; left -= TILE_K) {
    UNROLLED for (int depth = 0; depth < TILE_K; ++depth) {
      // One depth early, so that the last products hide the first read of the next stage.
      if (depth == TILE_K - 1) {
        stage ^= 1;
        a_read += (2 * stage - 1) * (TILE_K * A_PITCH / 4);
        b_read += (2 * stage - 1) * B_QUADS;
        stash(&next, a_tiles[stage], b_tiles[stage]);
        BARRIER();
        // For the next turn of the loop. Within one turn, the compiler moves loads down to their use.
        fetch(&next, left - 2 * TILE_K, n, columns);
      }
      read_factors(&factors[(depth + 1) % 2], a_read, b_read, (depth + 1) % TILE_K);
      UNROLLED for (int i = 0; i < QUADS_M; ++i) {
        const Quad of_a = factors[depth % 2].a[i];
        const float scales[4] = {of_a.x, of_a.y, of_a.z, of_a.w};
        UNROLLED for (int row = 0; row < 4; ++row) {
          UNROLLED for (int j = 0; j < QUADS_N; ++j) {
            sums[4 * i + row][j] = add_scaled(sums[4 * i + row][j], scales[row], factors[depth % 2].b[j]);
          }
        }
      }
    }
  }

  UNROLLED for (int i = 0; i < ITEM_M; ++i) {
    const int row = tile.row + 4 * (quad_row + i / 4 * LANES_M) + i % 4;
    UNROLLED for (int j = 0; j < QUADS_N; ++j) {
      const int column = tile.column + 4 * (quad_column + j * LANES_N);
      if (row < m) store_quad(c + ((u64)tile.part * m + row) * n + column, n - column, sums[i][j]);
    }
  }
}
