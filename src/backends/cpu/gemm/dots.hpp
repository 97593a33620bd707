#pragma once

#include <utility>

#include "backends/cpu/gemm/kernels.hpp"

// The path `dots`: with few columns, a vector along a row of C would be mostly padding. So each element of C is a dot
// product of a row of A, read in place, and a column of B, laid out as a row. See direct.hpp for `Set`.
namespace rigfit::cpu {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array's members would be shared code
template <class Set>
class DotLoops {
 public:
  static void run(const GemmTask& task, const Blocking& blocking) {
    const int64_t groups = (task.n + widest - 1) / widest;
    const int64_t width = (task.n + groups - 1) / groups;
    const int64_t most = max_rows(width);
    for (int64_t k = 0; k < task.k; k += blocking.block_k) {
      const int64_t depth = least(blocking.block_k, task.k - k);
      const int64_t packed_stride = (depth + lanes - 1) / lanes * lanes;
      const float* b = static_cast<const float*>(task.b) + k * task.b_stride;
      if (task.b_stride > 1) b = transposed(b, task, depth, packed_stride);
      Work work{.a_stride = task.a_stride,
                .b_stride = packed_stride,
                .c_stride = task.c_stride,
                .depth = depth,
                .adds = k > 0};
      for (int64_t row = 0, rows = 0; row < task.m; row += rows) {
        const int64_t left = task.m - row;
        rows = left <= most ? left : least(most, (left + 1) / 2);
        work.a = static_cast<const float*>(task.a) + row * task.a_stride + k;
        work.ahead = blocking.prefetches && left > rows ? rows * task.a_stride : 0;
        for (int64_t column = 0; column < task.n; column += width, work.ahead = 0) {
          work.b = b + column * packed_stride;
          work.c = task.c + row * task.c_stride + column;
          table.functions[least(width, task.n - column) - 1][rows - 1](work);
        }
      }
    }
  }

 private:
  using Floats = typename Set::Floats;
  using Four = float __attribute__((vector_size(16)));
  static constexpr int64_t lanes = sizeof(Floats) / sizeof(float);
  static constexpr int64_t max_sums = Set::max_rows(Set::max_vectors) * Set::max_vectors;
  static constexpr int64_t widest = max_sums > 12 ? 4 : 3;
  static constexpr int64_t tallest = 8;

  struct Work {
    const float* a = nullptr;
    const float* b = nullptr;
    float* c = nullptr;
    int64_t a_stride = 0;
    int64_t b_stride = 0;
    int64_t c_stride = 0;
    int64_t depth = 0;
    int64_t ahead = 0;  // from a row of A to the one that is prefetched meanwhile
    bool adds = false;  // to what C holds
  };

  static constexpr int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
  static constexpr int64_t max_rows(int64_t columns) { return least(tallest, max_sums / columns); }

  // Four rows at a time, so that each store is a vector.
  static const float* transposed(const float* b, const GemmTask& task, int64_t depth, int64_t packed_stride) {
    const int64_t stride = task.b_stride;
    const int64_t n = task.n;
    float* const packed = task.packed_b;
    int64_t k = 0;
    for (; k + 4 <= depth; k += 4, b += 4 * stride) {
      for (int64_t j = 0; j < n; ++j)
        *reinterpret_cast<Four*>(packed + j * packed_stride + k) =
            Four{b[j], b[j + stride], b[j + 2 * stride], b[j + 3 * stride]};
    }
    for (; k < depth; ++k, b += stride) {
      for (int64_t j = 0; j < n; ++j) packed[j * packed_stride + k] = b[j];
    }
    return packed;
  }

  // In each 16 bytes: the sums of neighbours in `a`, then those in `b`.
  template <int... Lane>
  static Floats add_neighbours(Floats a, Floats b, std::integer_sequence<int, Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, even_source(Lane)...) +
           __builtin_shufflevector(a, b, (even_source(Lane) + 1)...);
  }
  static constexpr int even_source(int lane) { return lane / 4 * 4 + lane % 2 * 2 + (lane % 4 < 2 ? 0 : int{lanes}); }

  // Four at once take a third of the shuffles, which with a short k cost as much as the products.
  static Four totals_of(Floats a, Floats b, Floats c, Floats d) {
    constexpr std::make_integer_sequence<int, lanes> each;
    const Floats sums = add_neighbours(add_neighbours(a, b, each), add_neighbours(c, d, each), each);
    Four parts[lanes / 4];
    __builtin_memcpy(parts, &sums, sizeof sums);
#pragma GCC unroll 4
    for (int64_t i = 1; i < lanes / 4; ++i) parts[0] += parts[i];
    return parts[0];
  }

  template <int64_t Rows, int64_t Columns>
  static void multiply(const Work& work) {
    Floats sums[Rows][Columns] = {};
    const int64_t a_stride = work.a_stride;
    const int64_t b_stride = work.b_stride;
    const auto step = [&](const float* a, const float* b, const auto& load) __attribute__((always_inline)) {
      Floats columns[Columns];
#pragma GCC unroll 8
      for (int64_t j = 0; j < Columns; ++j) columns[j] = load(b + j * b_stride);
#pragma GCC unroll 8
      for (int64_t i = 0; i < Rows; ++i) {
        Floats row = load(a + i * a_stride);
        if constexpr (Columns > 1) Set::hold_in_register(row);
#pragma GCC unroll 8
        for (int64_t j = 0; j < Columns; ++j) sums[i][j] = Set::multiply_add(sums[i][j], row, columns[j]);
      }
    };
    const auto whole = [](const float* from) { return Set::words(from, from); };
    const float* a = work.a;
    const float* b = work.b;
    const int64_t rest = work.depth % lanes;
    const float* const end = a + work.depth - rest;
    const int64_t ahead = work.ahead;
    for (; ahead != 0 && a < end; a += lanes, b += lanes) {
#pragma GCC unroll 8
      for (int64_t i = 0; i < Rows; ++i) __builtin_prefetch(a + ahead + i * a_stride, 0, 2);
      step(a, b, whole);
    }
    for (; a < end; a += lanes, b += lanes) step(a, b, whole);
    if (rest > 0) step(a, b, [rest](const float* from) { return Set::load_first(from, rest); });

    float* const c = work.c;
    const int64_t c_stride = work.c_stride;
    const bool adds = work.adds;
    const auto sum_at = [&](int64_t i) __attribute__((always_inline)) {
      return i < Rows * Columns ? sums[i / Columns][i % Columns] : Floats{};
    };
#pragma GCC unroll 8
    for (int64_t first = 0; first < Rows * Columns; first += 4) {
      const Four totals = totals_of(sum_at(first), sum_at(first + 1), sum_at(first + 2), sum_at(first + 3));
      if constexpr (Columns == 4) {
        float* to = c + first / 4 * c_stride;
        const Four result = adds ? totals + Four{to[0], to[1], to[2], to[3]} : totals;
        __builtin_memcpy(to, &result, sizeof result);
      } else {
#pragma GCC unroll 4
        for (int64_t lane = 0; lane < 4; ++lane) {
          const int64_t i = first + lane;
          if (i >= Rows * Columns) continue;
          float& to = c[i / Columns * c_stride + i % Columns];
          to = adds ? to + totals[lane] : totals[lane];
        }
      }
    }
  }

  struct Table {
    template <int64_t Rows = 1, int64_t Columns = 1>
    constexpr void fill() {
      functions[Columns - 1][Rows - 1] = multiply<Rows, Columns>;
      if constexpr (Rows < max_rows(Columns)) {
        fill<Rows + 1, Columns>();
      } else if constexpr (Columns < widest) {
        fill<1, Columns + 1>();
      }
    }
    constexpr Table() { fill(); }

    void (*functions[widest][tallest])(const Work&) = {};
  };
  static constexpr Table table{};
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace rigfit::cpu
