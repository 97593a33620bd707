// Latency and access patterns. The contracts are in src/backends/kernels.hpp.

#define SHARED_WORDS 2048

FUNCTION u32 global_id(void) { return GROUP_ID * GROUP_SIZE + LOCAL_ID; }

// OpenCL C 1.2 has no pointer that may point to either kind of memory, so the chase is written for each.
FUNCTION u32 four_hops(GLOBAL const u32* ring, u32 at) { return ring[ring[ring[ring[at]]]]; }
FUNCTION u32 four_shared_hops(IN_SHARED const u32* ring, u32 at) { return ring[ring[ring[ring[at]]]]; }

FUNCTION u32 walk(GLOBAL const u32* ring, u32 at, u32 turns) {
  for (u32 turn = 0; turn < turns; ++turn) at = four_hops(ring, four_hops(ring, four_hops(ring, four_hops(ring, at))));
  return at;
}

FUNCTION u32 walk_shared(IN_SHARED const u32* ring, u32 at, u32 turns) {
  for (u32 turn = 0; turn < turns; ++turn)
    at = four_shared_hops(ring, four_shared_hops(ring, four_shared_hops(ring, four_shared_hops(ring, at))));
  return at;
}

typedef struct {
  u64 cycles, nanoseconds;
} Clocks;

// Storing `at` makes each reading of the clocks wait for the loads before it.
FUNCTION Clocks start_timing(GLOBAL volatile u32* out, u32 at) {
  out[0] = at;
  Clocks start;
  start.cycles = read_cycles();
  start.nanoseconds = read_nanoseconds();
  return start;
}

FUNCTION void finish_timing(GLOBAL volatile u32* out, u32 at, Clocks start) {
  out[0] = at;
  out[2] = (u32)(read_cycles() - start.cycles);
  out[1] = out[3] = (u32)(read_nanoseconds() - start.nanoseconds);
}

FUNCTION void copy_to_shared(GLOBAL const u32* from, IN_SHARED u32* to) {
  for (u32 word = LOCAL_ID; word < SHARED_WORDS; word += GROUP_SIZE) to[word] = from[word];
}

KERNEL chase(GLOBAL const u32* ring, GLOBAL volatile u32* out, u32 start, u32 warm_turns, u32 turns) {
  if (global_id() != 0) return;
  const u32 at = walk(ring, start, warm_turns);
  const Clocks clocks = start_timing(out, at);
  finish_timing(out, walk(ring, at, turns), clocks);
}

KERNEL shared_chase(GLOBAL const u32* ring, GLOBAL volatile u32* out, u32 start, u32 warm_turns, u32 turns) {
  SHARED u32 near[SHARED_WORDS];
  copy_to_shared(ring, near);
  BARRIER();
  if (global_id() != 0) return;
  const u32 at = walk_shared(near, start, warm_turns);
  const Clocks clocks = start_timing(out, at);
  finish_timing(out, walk_shared(near, at, turns), clocks);
}

KERNEL reread(GLOBAL const Words* in, GLOBAL u32* sums, u32 vectors, u32 turns) {
  // Groups that share a unit start far apart, so that one does not fill a nearer cache for another.
  u32 at = (GROUP_ID * 0x9e3779b1u >> 8) * 4 * GROUP_SIZE;
  Words total = splat(0);
#pragma unroll 2
  for (u32 turn = 0; turn < turns; ++turn, at += 4 * GROUP_SIZE) {
    GLOBAL const Words* row = in + (at & (vectors - 1)) + LOCAL_ID;
    total = total + (row[0] + row[GROUP_SIZE]) + (row[2 * GROUP_SIZE] + row[3 * GROUP_SIZE]);
  }
  sums[global_id()] = sum_of_words(total);
}

FUNCTION u32 scattered_word(u32 number, u32 mask) {
  const u32 spread = number * 0x9e3779b1u & mask;
  return (spread ^ (spread >> 9)) * 0x85ebca6bu & mask;
}

FUNCTION u32 first_access(u32 first, u32 per_item) { return first + GROUP_ID * per_item * GROUP_SIZE + LOCAL_ID; }

FUNCTION u32 word_of(u32 n, bool at_random, u32 stride, u32 mask) {
  return at_random ? scattered_word(n, mask) : n * stride & mask;
}

// Callers pass `at_random` as a constant, so that the loop holds no choice.
FUNCTION u32 sum_of_accesses(GLOBAL const u32* __restrict__ in, u32 n, u32 count, bool at_random, u32 stride,
                             u32 mask) {
  u32 total = 0;
  for (u32 i = 0; i < count; i += 4, n += 4 * GROUP_SIZE) {
    total += in[word_of(n, at_random, stride, mask)] + in[word_of(n + GROUP_SIZE, at_random, stride, mask)] +
             in[word_of(n + 2 * GROUP_SIZE, at_random, stride, mask)] +
             in[word_of(n + 3 * GROUP_SIZE, at_random, stride, mask)];
  }
  return total;
}

KERNEL gather(GLOBAL const u32* __restrict__ in, GLOBAL u32* __restrict__ sums, u32 first, u32 per_item, u32 stride,
              u32 mask) {
  const u32 n = first_access(first, per_item);
  const u32 total = stride == 0 ? sum_of_accesses(in, n, per_item, true, stride, mask)
                                : sum_of_accesses(in, n, per_item, false, stride, mask);
  sums[global_id()] = total;
}

KERNEL scatter(GLOBAL u32* out, u32 first, u32 per_item, u32 mask, u32 seed) {
  for (u32 i = 0, n = first_access(first, per_item); i < per_item; ++i, n += GROUP_SIZE) {
    const u32 word = scattered_word(n, mask);
    const u32 mixed = (word + seed) * 0x9e3779b1u;
    out[word] = ((mixed ^ (mixed >> 15)) & 0x83ffffffu) | 0x3c000000u;
  }
}

KERNEL shared_read(GLOBAL const u32* in, GLOBAL u32* sums, u32 turns, u32 stride) {
  SHARED u32 near[SHARED_WORDS];
  copy_to_shared(in, near);
  BARRIER();
  u32 total = 0;
  for (u32 turn = 0; turn < turns; ++turn) {
    const u32 at = (LOCAL_ID * stride + turn) % 1024;
#pragma unroll
    for (u32 j = 0; j < 16; ++j) total += near[at + 64 * j];
  }
  sums[global_id()] = total;
}
