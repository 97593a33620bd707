// CUDA's tensor cores, through mma.sync. A warp holds WARP_M x WARP_N of the tile, and STAGES tiles of A and B are in
// shared memory or on their way. Without AMPERE, which is sm_80 and later, copies are plain and products half as deep.

#ifdef __CUDA_ARCH__

FUNCTION u32 shared_address(const void* pointer) { return (u32)__cvta_generic_to_shared(pointer); }

// Reads `bytes`, and fills the rest of the 16 with zeros.
FUNCTION void copy_async(u32 to, const void* from, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
}
FUNCTION void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
#define WAIT_FOR_COPIES(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

#define LOAD_MATRICES(op, r, address)                           \
  asm volatile(op " {%0, %1, %2, %3}, [%4];"                    \
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) \
               : "r"(address)                                   \
               : "memor"                                        \
                 "y")
#define MMA_K16(op, d, a, b)                                                         \
  asm volatile(op " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                      \
               : "r"((a)[0]), "r"((a)[1]), "r"((a)[2]), "r"((a)[3]), "r"((b)[0]), "r"((b)[1]))
#define MMA_K8(op, d, a, b)                                              \
  asm volatile(op " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};" \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])          \
               : "r"((a)[0]), "r"((a)[1]), "r"((b)[0]))
#define STAGES_DECLARATION extern __shared__ Words stages[]

#endif

#define A_CHUNKS (TILE_K / 8)  // of 16 bytes, in a row
#define B_CHUNKS (TILE_N / 8)
#define A_SIZE (TILE_M * A_CHUNKS)
#define B_SIZE (TILE_K * B_CHUNKS)
#define STAGE_SIZE (A_SIZE + B_SIZE)
#define A_TURNS CEILING(A_SIZE, THREADS)
#define B_TURNS (B_SIZE / THREADS)
#define SLICES (TILE_K / 16)

struct alignas(8) Pair {
  float x, y;
};

// ldmatrix reads the same chunk of eight rows at once. The swizzle spreads those over all banks.
FUNCTION u32 place_of(u32 row, u32 chunk, u32 chunks) {
  return row * chunks + (chunk ^ (chunks == 4 ? row / 2 % 4 : row % 8));
}

// Zero from the `count`-th element on.
FUNCTION void copy_chunk(Words* stages, u32 place, const Input* from, int count, bool aligned) {
  Words words = {0, 0, 0, 0};
  if (aligned) {
#if AMPERE
    copy_async(shared_address(stages) + 16 * place, from, count > 0 ? 16 : 0);
    return;
#else
    if (count > 0) words = *(const Words*)from;
#endif
  } else {
    u32 halves[8];
    UNROLLED for (int i = 0; i < 8; ++i) halves[i] = i < count ? (u32)from[i] << (i % 2 * 16) : 0;
    words = Words{halves[0] | halves[1], halves[2] | halves[3], halves[4] | halves[5], halves[6] | halves[7]};
  }
  stages[place] = words;
}

// Afterwards the oldest stage on its way is there for every thread.
FUNCTION void await_stage() {
#if AMPERE
  WAIT_FOR_COPIES(STAGES - 2);
#endif
  BARRIER();
}

FUNCTION void close_stage() {
#if AMPERE
  commit_copies();
#endif
}

FUNCTION void multiply(float* sums, const u32* of_a, const u32* of_b) {
#if BF16
  MMA_K16("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", sums, of_a, of_b);
#elif AMPERE
  MMA_K16("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", sums, of_a, of_b);
#else
  MMA_K8("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", sums, of_a, of_b);
  MMA_K8("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", sums, of_a + 2, of_b + 1);
#endif
}

BOUNDED_KERNEL(1) ENTRY(GEMM_PARAMETERS) {
  STAGES_DECLARATION;
  const Tile tile = own_tile(m, n, k, part_k);
  const u32 lane = LOCAL_ID % 32, warp = LOCAL_ID / 32;
  const u32 warp_row = warp / (TILE_N / WARP_N) * WARP_M, warp_column = warp % (TILE_N / WARP_N) * WARP_N;

  // A thread copies the same chunk of every few rows.
  const int a_row = LOCAL_ID / A_CHUNKS, a_chunk = LOCAL_ID % A_CHUNKS;
  const int b_row = LOCAL_ID / B_CHUNKS, b_chunk = LOCAL_ID % B_CHUNKS;
  const Input* a_from = a + (u64)(tile.row + a_row) * k + tile.first_k + 8 * a_chunk;
  const Input* b_from = b + (u64)(tile.first_k + b_row) * n + tile.column + 8 * b_chunk;
  int uncopied = tile.end_k - tile.first_k;
  u32 writing = 0, reading = 0;

  // A stage's copies are dealt out in `shares`, to be issued between the products.
  const auto copy = [&](int share, int shares) {
    UNROLLED for (int turn = share; turn < A_TURNS; turn += shares) {
      const int below = turn * (THREADS / A_CHUNKS), row = a_row + below;
      if (A_SIZE % THREADS != 0 && row >= TILE_M) continue;
      copy_chunk(stages, writing + place_of(row, a_chunk, A_CHUNKS), a_from + (u64)below * k,
                 row < m - tile.row ? uncopied - 8 * a_chunk : 0, A_ALIGNED);
    }
    UNROLLED for (int turn = shares - 1 - share; turn < B_TURNS; turn += shares) {
      const int below = turn * (THREADS / B_CHUNKS), row = b_row + below;
      copy_chunk(stages, writing + A_SIZE + place_of(row, b_chunk, B_CHUNKS), b_from + (u64)below * n,
                 row < uncopied ? n - tile.column - 8 * b_chunk : 0, B_ALIGNED);
    }
    if (share < shares - 1) return;
    close_stage();
    a_from += TILE_K;
    b_from += (u64)TILE_K * n;
    uncopied -= TILE_K;
    writing = writing == (STAGES - 1) * STAGE_SIZE ? 0 : writing + STAGE_SIZE;
  };

  // Each load is 16 x 16: one operand of A, or two of B. Sixteen rows further down, the swizzle is the same.
  u32 of_a[2][WARP_M / 16][4], of_b[2][WARP_N / 16][4];
  const auto read = [&](int slice) {
    const u32 start = shared_address(stages) + 16 * reading;
    UNROLLED for (int i = 0; i < WARP_M / 16; ++i) {
      const u32 place = place_of(warp_row + lane % 16, 2 * slice + lane / 16, A_CHUNKS);
      LOAD_MATRICES("ldmatrix.sync.aligned.m8n8.x4.shared.b16", of_a[slice % 2][i],
                    start + 16 * place + 256 * i * A_CHUNKS);
    }
    UNROLLED for (int j = 0; j < WARP_N / 16; ++j) {
      const u32 place = A_SIZE + place_of(lane % 16, warp_column / 8 + 2 * j + lane / 16, B_CHUNKS);
      LOAD_MATRICES("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16", of_b[slice % 2][j],
                    start + 16 * place + 256 * slice * B_CHUNKS);
    }
  };

  float sums[WARP_M / 16][WARP_N / 8][4] = {};
  UNROLLED for (int stage = 0; stage < STAGES - 1; ++stage) copy(0, 1);
  await_stage();
  read(0);
  for (int left = tile.end_k - tile.first_k; left > 0; left -= TILE_K) {
    UNROLLED for (int slice = 0; slice < SLICES; ++slice) {
      // One slice early, so that the last products hide the first read of the next stage.
      if (slice == SLICES - 1) {
        await_stage();
        reading = reading == (STAGES - 1) * STAGE_SIZE ? 0 : reading + STAGE_SIZE;
      }
      read((slice + 1) % SLICES);
      if (slice < SLICES - 1) copy(slice, SLICES - 1);
      UNROLLED for (int i = 0; i < WARP_M / 16; ++i) {
        UNROLLED for (int step = 0; step < WARP_N / 8; ++step) {
          const int j = i % 2 == 0 ? step : WARP_N / 8 - 1 - step;  // back and forth, to reuse an operand at the turn
          multiply(sums[i][j], of_a[slice % 2][i], of_b[slice % 2][j / 2] + j % 2 * 2);
        }
      }
    }
  }
#if AMPERE
  WAIT_FOR_COPIES(0);
#endif

  UNROLLED for (int i = 0; i < WARP_M / 8; ++i) {
    const int row = tile.row + warp_row + 8 * i + lane / 4;
    UNROLLED for (int j = 0; j < WARP_N / 8; ++j) {
      const int column = tile.column + warp_column + 8 * j + lane % 4 * 2;
      if (row >= m || column >= n) continue;
      const Pair pair = {sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]};
      float* to = c + ((u64)tile.part * m + row) * n + column;
      if (B_ALIGNED) {
        *(Pair*)to = pair;
      } else {
        to[0] = pair.x;
        if (column + 1 < n) to[1] = pair.y;
      }
    }
  }
}
