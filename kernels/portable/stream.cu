// Memory streaming. A group owns one contiguous chunk, and its items take neighbouring vectors, so that accesses
// coalesce. The contract is in src/backends/kernels.hpp.

#define MAX_GROUP_SIZE 256

FUNCTION u64 first_vector(u32 first_group, u32 per_item) {
  return (u64)(first_group + GROUP_ID) * per_item * GROUP_SIZE + LOCAL_ID;
}

KERNEL stream_read(GLOBAL const Words* __restrict__ in, GLOBAL u32* __restrict__ sums, u32 first_group, u32 per_item) {
  SHARED u32 partial[MAX_GROUP_SIZE];
  in += first_vector(first_group, per_item);
  // Four streams at once keep more loads in flight, on GPUs and in a CPU's prefetchers alike.
  const u32 quarter = per_item / 4 * GROUP_SIZE;
  Words total = splat(0);
#pragma unroll 2
  for (u32 i = 0; i < per_item / 4; ++i, in += GROUP_SIZE) {
    total = total + (in[0] + in[quarter]) + (in[2 * quarter] + in[3 * quarter]);
  }
  partial[LOCAL_ID] = sum_of_words(total);
  BARRIER();
  if (LOCAL_ID == 0) {
    u32 sum = 0;
    for (u32 item = 0; item < GROUP_SIZE; ++item) sum += partial[item];
    sums[first_group + GROUP_ID] = sum;
  }
}

KERNEL stream_write(GLOBAL Words* __restrict__ out, u32 first_group, u32 per_item, u32 seed) {
  const u64 first = first_vector(first_group, per_item);
  Words mixed = (splat((u32)first * WORDS + seed) + word_indices()) * splat(0x9e3779b1u);
  const Words step = splat(GROUP_SIZE * WORDS * 0x9e3779b1u);
  for (u32 i = 0; i < per_item; ++i) {
    out[first + i * GROUP_SIZE] = ((mixed ^ (mixed >> splat(15))) & splat(0x83ffffffu)) | splat(0x3c000000u);
    mixed = mixed + step;
  }
}

KERNEL stream_copy(GLOBAL const Words* __restrict__ in, GLOBAL Words* __restrict__ out, u32 first_group, u32 per_item) {
  const u64 first = first_vector(first_group, per_item);
#pragma unroll 4
  for (u32 i = 0; i < per_item; ++i) out[first + i * GROUP_SIZE] = in[first + i * GROUP_SIZE];
}

KERNEL stream_triad(GLOBAL const Words* __restrict__ a, GLOBAL const Words* __restrict__ b,
                    GLOBAL Words* __restrict__ out, u32 first_group, u32 per_item) {
  const u64 first = first_vector(first_group, per_item);
#pragma unroll 4
  for (u32 i = 0; i < per_item; ++i) {
    const u64 at = first + i * GROUP_SIZE;
    out[at] = add_twice(a[at], b[at]);
  }
}
