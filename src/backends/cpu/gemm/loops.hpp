#pragma once

#include "backends/cpu/gemm/tile.hpp"

// Packing, and the loops round the tile. See tile.hpp for `Set`.
namespace rigfit::cpu {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array's members would be shared code
template <class Set>
class GemmLoops {
 public:
  static void run(const GemmTask& task, const Blocking& blocking) {
    GemmLoops loops(task, blocking);
    for (int64_t k = 0; k < task.k; k += blocking.block_k) {
      loops.start_block(k);
      blocking.path == Path::stream ? loops.stream() : loops.multiply_block();
    }
  }

 private:
  using Element = typename Set::Element;
  using Floats = typename Set::Floats;
  static constexpr int64_t lanes = sizeof(Floats) / sizeof(float);
  static constexpr int64_t element_bytes = sizeof(Element);
  static constexpr TileTable<Set, false> tiles{};
  static constexpr TileTable<Set, true> packing_tiles{};

  static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
  static int64_t parts(int64_t size, int64_t part) { return (size + part - 1) / part; }

  GemmLoops(const GemmTask& task, const Blocking& blocking)
      : task_(task), blocking_(blocking), tile_(blocking.tile), panels_(parts(task.n, tile_.columns)) {}

  void start_block(int64_t k) {
    k_ = k;
    depth_ = least(blocking_.block_k, task_.k - k);
    words_ = parts(depth_, Set::depth);
    next_b_ = {};
    const int64_t next_depth = least(blocking_.block_k, task_.k - k - depth_);
    if (blocking_.prefetches && next_depth > 0)
      next_b_ = lookahead(b_at(depth_, 0), next_depth, task_.n, task_.b_stride);
  }

  [[nodiscard]] const Element* a_at(int64_t row, int64_t k) const {
    return static_cast<const Element*>(task_.a) + row * task_.a_stride + k_ + k;
  }
  [[nodiscard]] const Element* b_at(int64_t k, int64_t column) const {
    return static_cast<const Element*>(task_.b) + (k_ + k) * task_.b_stride + column;
  }
  static Lookahead<Set> lookahead(const Element* first, int64_t rows, int64_t columns, int64_t stride) {
    return {reinterpret_cast<const char*>(first), rows, columns * element_bytes, stride * element_bytes};
  }

  // A block of B stays in the second cache, and a tile's rows of A in the first while they sweep it.
  void multiply_block() {
    pack_b(0, task_.n);
    const int64_t lines_each = words_ / 4;
    for (int64_t row = 0; row < task_.m; row += tile_.rows) {
      const int64_t rows = least(tile_.rows, task_.m - row);
      pack_a(row, rows);
      Lookahead<Set> next_a;
      if (row + rows < task_.m)
        next_a = lookahead(a_at(row + rows, 0), least(rows, task_.m - row - rows), depth_, task_.a_stride);
      // The next block comes as late as it can, since it pushes this one out.
      const int64_t spare_lines = parts(task_.m - row, tile_.rows) * (panels_ * lines_each - next_a.lines());
      const bool b_is_due = spare_lines <= next_b_.lines() + panels_ * lines_each;
      const int64_t pace = b_is_due && spare_lines < next_b_.lines() ? 3 : 1;
      for (int64_t panel = 0; panel < panels_; ++panel) {
        multiply(task_.packed_a, task_.packed_b + panel * words_ * tile_.columns, row, panel * tile_.columns,
                 next_a.rows > 0 || !b_is_due ? next_a : next_b_, pace);
      }
    }
  }

  // All of A's rows stay near, and each panel of B meets them at once. The first tile packs it for the others.
  void stream() {
    pack_a(0, task_.m);
    const int64_t swept = task_.m == 1 && depth_ % (4 * Set::depth) == 0 ? task_.n - task_.n % lanes : 0;
    for (int64_t word = 0; swept > 0 && word < words_; word += 8)
      word + 8 <= words_ ? sweep<8>(word, swept) : sweep<4>(word, swept);
    const int64_t pace = parts(next_b_.lines(), parts(task_.m, tile_.rows) * panels_ * parts(words_, 4));
    for (int64_t column = swept; column < task_.n; column += tile_.columns) {
      const int64_t columns = least(tile_.columns, task_.n - column);
      const bool needs_padding = columns % lanes != 0 || depth_ % Set::depth != 0;
      if (needs_padding) pack_b(column, columns);
      for (int64_t row = 0; row < task_.m; row += tile_.rows) {
        multiply(task_.packed_a + row * packed_row_words, task_.packed_b, row, column, next_b_, pace,
                 row == 0 && !needs_padding);
      }
    }
  }

  // A single row of A has too little arithmetic to pay for a tile's set-up. This reads a few rows of B from end to end.
  template <int64_t Words>
  void sweep(int64_t first_word, int64_t columns) const {
    Floats factors[Words];
#pragma GCC unroll 8
    for (int64_t i = 0; i < Words; ++i) factors[i] = Set::splat(task_.packed_a + first_word + i);
    const int64_t stride = task_.b_stride;
    const int64_t ahead = blocking_.prefetches ? Words * Set::depth * stride : 0;
    const bool adds = k_ + first_word > 0;
    const Element* b = b_at(first_word * Set::depth, 0);
    auto* c = reinterpret_cast<Floats*>(task_.c);
    for (const Element* end = b + columns; b < end; b += lanes, ++c) {
      Floats sums = {};
#pragma GCC unroll 8
      for (int64_t i = 0; i < Words; ++i) {
        const Element* row = b + i * Set::depth * stride;
        const Element* second = row + (Set::depth - 1) * stride;
        if (ahead > 0) __builtin_prefetch(row + ahead, 0, 2);
        if (ahead > 0 && Set::depth > 1) __builtin_prefetch(second + ahead, 0, 2);
        sums = Set::multiply_add(sums, factors[i], Set::words(row, second));
      }
      *c = adds ? *c + sums : sums;
    }
  }

  void multiply(const float* a, float* b, int64_t row, int64_t column, Lookahead<Set>& ahead, int64_t pace,
                bool packs = false) const {
    const int64_t rows = least(tile_.rows, task_.m - row);
    const int64_t columns = least(tile_.columns, task_.n - column);
    const auto kernel = (packs ? packing_tiles.functions : tiles.functions)[parts(columns, lanes) - 1][rows - 1];
    float* c = task_.c + row * task_.c_stride + column;
    if (columns % lanes == 0) {
      return kernel(
          {a, b, tile_.columns, b_at(0, column), task_.b_stride, words_, c, task_.c_stride, k_ > 0, &ahead, pace});
    }
    constexpr int64_t widest = Set::max_vectors * lanes;
    alignas(line_bytes) float whole[Set::max_rows(1) * widest];
    kernel({a, b, tile_.columns, nullptr, 0, words_, whole, widest, false, &ahead, pace});
    for (int64_t i = 0; i < rows; ++i, c += task_.c_stride) {
      for (int64_t j = 0; j < columns; ++j) c[j] = k_ > 0 ? c[j] + whole[i * widest + j] : whole[i * widest + j];
    }
  }

  // Rows stay rows, as the tile takes one word of each at a time.
  void pack_a(int64_t first_row, int64_t rows) const {
    constexpr int64_t step = lanes * Set::depth;
    const auto packed = [](const Element* from) {
      if constexpr (Set::depth == 1) return Set::words(from, from);
      Floats pairs;
      __builtin_memcpy(&pairs, from, sizeof pairs);
      return pairs;
    };
    const int64_t depth = depth_;
    for (int64_t i = 0; i < rows; ++i) {
      const Element* from = a_at(first_row + i, 0);
      auto* to = reinterpret_cast<Floats*>(task_.packed_a + i * packed_row_words);
      int64_t k = 0;
      for (; k + step <= depth; k += step) *to++ = packed(from + k);
      if (k == depth) continue;
      Element rest[step] = {};
      __builtin_memcpy(rest, from + k, (depth - k) * element_bytes);
      *to = packed(rest);
    }
  }

  // Into panels as wide as the tile, padded with zeros to whole vectors and words. A few rows at a time, so that both
  // the reads and the writes come in runs.
  void pack_b(int64_t first_column, int64_t count) const {
    constexpr int64_t words_at_a_time = 8;
    const int64_t width = tile_.columns;
    const int64_t stride = task_.b_stride;
    for (int64_t first = 0; first < words_; first += words_at_a_time) {
      const int64_t end = least(first + words_at_a_time, words_);
      for (int64_t column = 0; column < count; column += width) {
        const int64_t columns = least(width, count - column);
        const Element* from = b_at(first * Set::depth, first_column + column);
        float* to = task_.packed_b + column * words_ + first * width;
        for (int64_t word = first; word < end; ++word, from += Set::depth * stride, to += width) {
          const int64_t rows = least(Set::depth, depth_ - word * Set::depth);
          int64_t j = 0;
          for (; rows == Set::depth && j + lanes <= columns; j += lanes)
            *reinterpret_cast<Floats*>(to + j) = Set::words(from + j, from + j + (Set::depth - 1) * stride);
          for (; j < columns; j += lanes) {
            Element rest[2][lanes] = {};
            for (int64_t i = 0; i < rows; ++i)
              __builtin_memcpy(rest[i], from + i * stride + j, least(lanes, columns - j) * element_bytes);
            *reinterpret_cast<Floats*>(to + j) = Set::words(rest[0], rest[1]);
          }
        }
      }
    }
  }

  const GemmTask task_;
  const Blocking blocking_;
  const TileSize tile_;
  const int64_t panels_;
  int64_t k_ = 0;
  int64_t depth_ = 0;  // of the block, in elements
  int64_t words_ = 0;
  Lookahead<Set> next_b_;
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace rigfit::cpu
