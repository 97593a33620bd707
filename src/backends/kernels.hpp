#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/names.hpp"
#include "base/numbers.hpp"

namespace rigfit {

// The kernels of the benchmarks; a back end that lacks one says why. Buffers come first, then 32-bit scalars.
//
// fma_*(seeds, results, clock; rounds, constant_bits)
//   Every group starts from the same group_size * values_per_item seeds, applies `steps_per_round * rounds` steps of
//   its recurrence to each, and stores them in order as its part of `results`. Group 0 writes the cycles and
//   nanoseconds of one stretch of time to `clock`, or zeros. For fp16, bf16 and int8, a value and the constant are
//   32-bit words of packed numbers; otherwise the constant is a float.
// stream_*(...; first_group, per_item)
//   Group g owns chunk first_group + g, of group_size * per_item * vector_bytes bytes.
//   read(in, sums) stores the chunk's sum of 32-bit words in sums[chunk]; per_item must be a multiple of 4.
//   write(out; ..., seed) stores pattern_word(index + seed). copy(in, out). triad(a, b, out) stores a + 2 b in fp32.
// count(counter)
//   Adds one.
// chase(ring, out; start, warm_turns, turns), shared_chase(the same)
//   One item follows at = ring[at] for `hops_per_turn` * (warm_turns + turns) hops. `out` gets where it ended, the
//   nanoseconds of the `turns`, and a `clock` pair; zeros where the device cannot tell. The shared twin first copies
//   `shared_words` of the ring to shared memory.
// reread(in, sums; vectors, turns)
//   Every group goes round the first `vectors` (a power of two) of `in`, from a place of its own, four rows of
//   group_size vectors a turn. Each item stores the sum of the words that it read.
// gather(in, sums; first, per_item, stride, mask), scatter(out; first, per_item, mask, seed)
//   Item l of group g makes the accesses n = first + (g * per_item + i) * group_size + l, each to one word: number
//   (n * stride) & mask, or with a stride of 0 scattered_word(n, mask). per_item must be a multiple of 4.
//   gather stores each item's sum; scatter stores pattern_word(word + seed) at scattered words.
// shared_read(in, sums; turns, stride)
//   Copies `shared_words` to shared memory. In turn t, item l adds up the 16 words (l * stride + t) % 1024 + 64 * j.
// tile_sum_N(in, sums; first_tile, per_item, passes), with any block of x by y items and any dynamic shared memory
//   `in` has rows of `tile_row_words`, cut into tiles of x by y * per_item. A group sums one tile, column by column.
//   Its items keep N more values alive across their loads, and each stores tile_sum_result(). per_item must be a
//   multiple of 4 * passes.
// clang-format off
enum class KernelId {
  fma_fp32, fma_fp64, fma_fp16, fma_bf16, fma_int8, stream_read, stream_write, stream_copy, stream_triad, count, chase,
  reread, gather, scatter, shared_chase, shared_read, tile_sum_0, tile_sum_32, tile_sum_64, tile_sum_112
};
// clang-format on

// None can be folded by a compiler.
enum class Recurrence {
  square_plus_constant,  // x * x + c: chaotic, so one missing step changes every later bit
  minus_square,          // x - x * x: for NEON, whose FMA overwrites its addend
  add_own_dot,           // x + dot(x, x), over four signed bytes
  add_constant_dot,      // x + dot(x, c), with the bytes of x unsigned and those of c from 1 to 63, as x86 needs
};

// Which thread of a CPU should run a group.
enum class Placement {
  as_they_go,  // so that fast cores do not wait for slow ones
  by_chunk,    // a chunk goes to the thread that first touched it, and so stays on its NUMA node
  by_group,    // a group finds in its core's caches what it left there
};

struct KernelInfo {
  const char* name = "";
  const char* file = "";  // its stem, in kernels/portable
  uint32_t buffers = 0;
  Placement placement = Placement::as_they_go;
  std::optional<Number> arithmetic;                          // of an fma kernel
  Recurrence recurrence = Recurrence::square_plus_constant;  // of its portable and GLSL forms
  std::optional<uint32_t> live_values;                       // of a tile sum, which also takes dynamic shared memory
};

// In the enumerators' order.
inline constexpr auto kernel_table = std::to_array<KernelInfo>({
    {.name = "fma_fp32", .file = "fma", .buffers = 3, .arithmetic = Number::fp32},
    {.name = "fma_fp64", .file = "fma", .buffers = 3, .arithmetic = Number::fp64},
    {.name = "fma_fp16", .file = "fma", .buffers = 3, .arithmetic = Number::fp16},
    {.name = "fma_bf16", .file = "fma", .buffers = 3, .arithmetic = Number::bf16},
    {.name = "fma_int8",
     .file = "fma",
     .buffers = 3,
     .arithmetic = Number::int8,
     .recurrence = Recurrence::add_own_dot},
    {.name = "stream_read", .file = "stream", .buffers = 2, .placement = Placement::by_chunk},
    {.name = "stream_write", .file = "stream", .buffers = 1, .placement = Placement::by_chunk},
    {.name = "stream_copy", .file = "stream", .buffers = 2, .placement = Placement::by_chunk},
    {.name = "stream_triad", .file = "stream", .buffers = 3, .placement = Placement::by_chunk},
    {.name = "count", .file = "count", .buffers = 1},
    {.name = "chase", .file = "access", .buffers = 2, .placement = Placement::by_group},
    {.name = "reread", .file = "access", .buffers = 2, .placement = Placement::by_group},
    {.name = "gather", .file = "access", .buffers = 2},
    {.name = "scatter", .file = "access", .buffers = 1},
    {.name = "shared_chase", .file = "access", .buffers = 2},
    {.name = "shared_read", .file = "access", .buffers = 2},
    {.name = "tile_sum_0", .file = "tile_sum", .buffers = 2, .live_values = 0},
    {.name = "tile_sum_32", .file = "tile_sum", .buffers = 2, .live_values = 32},
    {.name = "tile_sum_64", .file = "tile_sum", .buffers = 2, .live_values = 64},
    {.name = "tile_sum_112", .file = "tile_sum", .buffers = 2, .live_values = 112},
});

constexpr auto enum_names(KernelId /*tag*/) { return names_in(kernel_table); }

constexpr const KernelInfo& info_of(KernelId kernel) { return kernel_table[static_cast<size_t>(kernel)]; }

// The first kernel whose row matches. There must be one.
template <class Matches>
constexpr KernelId kernel_where(Matches matches) {
  return static_cast<KernelId>(std::find_if(kernel_table.begin(), kernel_table.end(), matches) - kernel_table.begin());
}

inline constexpr int64_t hops_per_turn = 16;
inline constexpr int64_t shared_words = 2048;
inline constexpr int64_t tile_row_words = 3072;  // divisible by every block width that is swept
inline constexpr int64_t steps_per_round = 16;
inline constexpr int64_t portable_chains = 12;

// Noise, so that memory compression gains nothing, and an ordinary float, so that triad meets no slow path.
constexpr uint32_t pattern_word(uint32_t index) {
  const uint32_t mixed = index * 0x9e3779b1U;
  return ((mixed ^ (mixed >> 15)) & 0x83ffffffU) | 0x3c000000U;
}

// One to one within the mask, which must be a power of two less one.
constexpr uint32_t scattered_word(uint32_t number, uint32_t mask) {
  const uint32_t spread = number * 0x9e3779b1U & mask;
  return (spread ^ (spread >> 9)) * 0x85ebca6bU & mask;
}

// `totals` holds an item's running sum after each pass.
constexpr uint32_t tile_sum_result(std::span<const uint32_t> totals, uint32_t live_values) {
  uint32_t result = totals.back();
  for (uint32_t j = 0; j < live_values; ++j) {
    uint32_t value = j;
    for (const uint32_t total : totals) value = (value ^ total) * 0x9e3779b1U;
    result += value;
  }
  return result;
}

// A unit of compilation for CUDA, HIP and OpenCL, from kernels/portable.
struct PortableProgram {
  std::string name;
  std::string file;
  Strings definitions;

  static PortableProgram holding(KernelId kernel) {
    const KernelInfo& info = info_of(kernel);
    const std::string file = std::string(info.file) + ".cu";
    if (!info.arithmetic) return {info.file, file, {}};
    // That file is built once for each format.
    return {info.name, file, {std::string("-DNAME=") + info.name, "-D" + uppercase(info.name)}};
  }

  static PortableProgram nvidia_matrices() { return {"matrix_nvidia", "matrix_nvidia.cu", {}}; }
  static PortableProgram amd_matrices() { return {"matrix_amd", "matrix_amd.cu", {}}; }
};

}  // namespace rigfit
