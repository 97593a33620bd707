#pragma once

#include "backends/cpu/gemm/kernels.hpp"

// The innermost loop. Everything is a template over a type that is private to one instruction set's file, so no code is
// shared between them.
//
// `Set` has: `Floats`, a vector; `Element`, of A and B; `depth`, the elements in a packed 32-bit word; `max_vectors`
// and `max_rows(vectors)` of a tile; `splat(word)`; `multiply_add(sums, a, b)`; and `words(first, second)`, a vector
// of packed words from as many elements of `depth` rows.
namespace rigfit::cpu {

inline constexpr int64_t line_bytes = 64;

// Walks over the lines of a block that will be needed soon.
template <class Set>
struct Lookahead {
  const char* row = nullptr;
  int64_t rows = 0;
  int64_t row_bytes = 0;
  int64_t stride_bytes = 0;
  int64_t offset = 0;

  [[nodiscard]] int64_t lines() const { return rows * ((row_bytes + line_bytes - 1) / line_bytes); }

  [[gnu::always_inline]] void step() {
    if (rows <= 0) return;
    __builtin_prefetch(row + offset, 0, 2);
    offset += line_bytes;
    if (offset < row_bytes) return;
    offset = 0;
    row += stride_bytes;
    --rows;
  }
};

template <class Set>
struct TileWork {
  const float* a;  // packed
  float* b;        // a packed panel
  int64_t panel_width;
  const typename Set::Element* source;  // B itself, for a tile that packs the panel as it goes
  int64_t source_stride;
  int64_t words;  // along k
  float* c;
  int64_t c_stride;
  bool adds;  // to what C holds
  Lookahead<Set>* ahead;
  int64_t pace;  // lines of `ahead` for every four words
};

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array's members would be shared code
template <class Set, int64_t Rows, int64_t Vectors, bool Packs>
void multiply_tile(const TileWork<Set>& work) {
  using Floats = typename Set::Floats;
  constexpr int64_t lanes = sizeof(Floats) / sizeof(float);
  Floats sums[Rows][Vectors] = {};
  const float* a = work.a;
  float* b = work.b;
  const int64_t panel_width = work.panel_width;
  const auto* source = work.source;
  const int64_t source_stride = work.source_stride;
  const auto step = [&]() __attribute__((always_inline)) {
    Floats row[Vectors];
#pragma GCC unroll 8
    for (int64_t j = 0; j < Vectors; ++j) {
      auto* packed = reinterpret_cast<Floats*>(b) + j;
      if constexpr (Packs) {
        *packed = row[j] = Set::words(source + j * lanes, source + j * lanes + (Set::depth - 1) * source_stride);
      } else {
        row[j] = *packed;
      }
    }
    if constexpr (Packs) source += Set::depth * source_stride;
#pragma GCC unroll 16
    for (int64_t i = 0; i < Rows; ++i) {
      const Floats factor = Set::splat(a + i * packed_row_words);
#pragma GCC unroll 8
      for (int64_t j = 0; j < Vectors; ++j) sums[i][j] = Set::multiply_add(sums[i][j], factor, row[j]);
    }
    ++a;
    b += panel_width;
  };

  Lookahead<Set> ahead = *work.ahead;
  const int64_t pace = work.pace;
  const float* c_row = work.c;
  const float* const c_end = work.c + Rows * work.c_stride;
  for (int64_t fours = work.words / 4; fours > 0; --fours) {
    if (c_row != c_end) {
#pragma GCC unroll 8
      for (int64_t j = 0; j < Vectors * lanes; j += line_bytes / 4) __builtin_prefetch(c_row + j, 0, 3);
      c_row += work.c_stride;
    }
    for (int64_t line = 0; line < pace; ++line) ahead.step();
#pragma GCC unroll 4
    for (int turn = 0; turn < 4; ++turn) step();
  }
  for (int64_t left = work.words % 4; left > 0; --left) step();
  *work.ahead = ahead;

  float* c = work.c;
  const int64_t c_stride = work.c_stride;
  const bool adds = work.adds;
#pragma GCC unroll 16
  for (int64_t i = 0; i < Rows; ++i, c += c_stride) {
#pragma GCC unroll 8
    for (int64_t j = 0; j < Vectors; ++j) {
      Floats total = sums[i][j];
      if (adds) {
        Floats before;
        __builtin_memcpy(&before, c + j * lanes, sizeof before);
        total += before;
      }
      __builtin_memcpy(c + j * lanes, &total, sizeof total);
    }
  }
}

// A kernel for every size, so that edges waste no arithmetic.
template <class Set, bool Packs>
struct TileTable {
  using Function = void (*)(const TileWork<Set>&);

  template <int64_t Rows = 1, int64_t Vectors = 1>
  constexpr void fill() {
    functions[Vectors - 1][Rows - 1] = multiply_tile<Set, Rows, Vectors, Packs>;
    if constexpr (Rows < Set::max_rows(Vectors)) {
      fill<Rows + 1, Vectors>();
    } else if constexpr (Vectors < Set::max_vectors) {
      fill<1, Vectors + 1>();
    }
  }
  constexpr TileTable() { fill(); }

  Function functions[Set::max_vectors][Set::max_rows(1)] = {};
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace rigfit::cpu
