#pragma once

#include "backends/cpu/gemm/kernels.hpp"

// The paths `direct` and `direct_a`. Beyond what tile.hpp lists, `Set` has `load_first(floats, count)`, which gives
// zeros after `count` and reads no further; `store_first(floats, count, vector)`; and `hold_in_register(vector)`,
// without which the compiler loads it again for each use.
namespace rigfit::cpu {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array's members would be shared code
template <class Set>
class DirectLoops {
 public:
  static void run(const GemmTask& task, const Blocking& blocking) {
    const int64_t width = least(blocking.tile.columns, (task.n + lanes - 1) / lanes * lanes);
    const int64_t most = max_rows(width / lanes);
    const bool packs = blocking.path == Path::direct_a && task.m > packing_rows;
    for (int64_t k = 0; k < task.k; k += blocking.block_k) {
      const int64_t depth = least(blocking.block_k, task.k - k);
      const float* b = static_cast<const float*>(task.b) + k * task.b_stride;
      Work work{
          .a_stride = task.a_stride, .c_stride = task.c_stride, .packed_stride = width, .depth = depth, .adds = k > 0};
      for (int64_t row = 0, rows = 0; row < task.m; row += rows) {
        // The first rows pack B as they use it, which hides the copying behind their arithmetic.
        const bool is_packing = packs && row == 0;
        const bool reads_packed = packs && row > 0;
        // The last two tiles are made equal, since one of a single row would wait for each sum.
        const int64_t left = task.m - row;
        rows = left <= most ? left : least(most, (left + 1) / 2);
        if (is_packing) rows = packing_rows;
        work.a = static_cast<const float*>(task.a) + row * task.a_stride + k;
        work.b_stride = reads_packed ? width : task.b_stride;
        for (int64_t column = 0; column < task.n; column += width) {
          const int64_t columns = least(width, task.n - column);
          const int64_t vectors = (columns + lanes - 1) / lanes;
          if (packs) work.packed = task.packed_b + column * depth;
          work.b = reads_packed ? work.packed : b + column;
          work.c = task.c + row * task.c_stride + column;
          work.last_columns = columns - (vectors - 1) * lanes;
          const int ragged = work.last_columns < lanes && !reads_packed ? 1 : 0;
          (is_packing ? table.packing[ragged][vectors - 1] : table.functions[ragged][vectors - 1][rows - 1])(work);
        }
      }
    }
  }

 private:
  using Floats = typename Set::Floats;
  static constexpr int64_t lanes = sizeof(Floats) / sizeof(float);
  static constexpr int64_t tallest = 8;                                     // each row takes an address register
  static constexpr int64_t packing_rows = Set::max_rows(Set::max_vectors);  // fits a panel of any width

  struct Work {
    const float* a = nullptr;
    const float* b = nullptr;
    float* c = nullptr;
    float* packed = nullptr;  // this panel of B
    int64_t a_stride = 0;
    int64_t b_stride = 0;
    int64_t c_stride = 0;
    int64_t packed_stride = 0;
    int64_t depth = 0;
    int64_t last_columns = 0;  // of the last vector
    bool adds = false;         // to what C holds
  };

  static constexpr int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
  static constexpr int64_t max_rows(int64_t vectors) {
    return vectors == 1 ? tallest : least(tallest, Set::max_rows(vectors));
  }

  template <int64_t Rows, int64_t Vectors, bool IsRagged, bool Packs = false>
  static void multiply(const Work& work) {
    Floats sums[Rows][Vectors] = {};
    const float* rows[Rows];
#pragma GCC unroll 8
    for (int64_t i = 0; i < Rows; ++i) rows[i] = work.a + i * work.a_stride;
    const float* b = work.b;
    const int64_t b_stride = work.b_stride;
    const int64_t depth = work.depth;
    const int64_t last_columns = work.last_columns;
    float* const packed = work.packed;
    const int64_t packed_stride = work.packed_stride;
#pragma GCC unroll 2
    for (int64_t k = 0; k < depth; ++k, b += b_stride) {
      Floats row[Vectors];
#pragma GCC unroll 8
      for (int64_t j = 0; j < Vectors; ++j) {
        const float* from = b + j * lanes;
        row[j] = IsRagged && j == Vectors - 1 ? Set::load_first(from, last_columns) : Set::words(from, from);
        if constexpr (Packs) reinterpret_cast<Floats*>(packed + k * packed_stride)[j] = row[j];
      }
#pragma GCC unroll 8
      for (int64_t i = 0; i < Rows; ++i) {
        const Floats factor = Set::splat(rows[i] + k);
#pragma GCC unroll 8
        for (int64_t j = 0; j < Vectors; ++j) sums[i][j] = Set::multiply_add(sums[i][j], factor, row[j]);
      }
    }

    float* c = work.c;
    const int64_t c_stride = work.c_stride;
    const bool adds = work.adds;
#pragma GCC unroll 8
    for (int64_t i = 0; i < Rows; ++i, c += c_stride) {
#pragma GCC unroll 8
      for (int64_t j = 0; j < Vectors; ++j) {
        float* to = c + j * lanes;
        if (j == Vectors - 1 && last_columns < lanes) {
          Set::store_first(to, last_columns, adds ? sums[i][j] + Set::load_first(to, last_columns) : sums[i][j]);
        } else {
          const Floats total = adds ? sums[i][j] + Set::words(to, to) : sums[i][j];
          __builtin_memcpy(to, &total, sizeof total);
        }
      }
    }
  }

  struct Table {
    template <int64_t Rows = 1, int64_t Vectors = 1>
    constexpr void fill() {
      functions[0][Vectors - 1][Rows - 1] = multiply<Rows, Vectors, false>;
      functions[1][Vectors - 1][Rows - 1] = multiply<Rows, Vectors, true>;
      if constexpr (Rows == packing_rows) {
        packing[0][Vectors - 1] = multiply<Rows, Vectors, false, true>;
        packing[1][Vectors - 1] = multiply<Rows, Vectors, true, true>;
      }
      if constexpr (Rows < max_rows(Vectors)) {
        fill<Rows + 1, Vectors>();
      } else if constexpr (Vectors < Set::max_vectors) {
        fill<1, Vectors + 1>();
      }
    }
    constexpr Table() { fill(); }

    void (*functions[2][Set::max_vectors][tallest])(const Work&) = {};
    void (*packing[2][Set::max_vectors])(const Work&) = {};
  };
  static constexpr Table table{};
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace rigfit::cpu
