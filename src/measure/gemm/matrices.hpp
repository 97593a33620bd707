#pragma once

#include "measure/gemm/implementation.hpp"

namespace rigfit::gemm {

// Seeded operands, uniform in [-1, 1), and their product in float64 on a grid of rows and columns that includes the
// first and the last of each.
class Matrices {
 public:
  Matrices(Executor& executor, const Problem& problem);
  Matrices(const Matrices&) = delete;
  Matrices& operator=(const Matrices&) = delete;

  // From now on products take B from `count` buffers in turn.
  void rotate_b(Executor& executor, int64_t count);

  [[nodiscard]] const Operands& operands() const { return operands_; }
  [[nodiscard]] int64_t checked_elements() const { return std::ssize(reference_); }

  void poison_product();
  // The root mean square of C's errors on the grid, over that of the exact values. Throws Failure::wrong_result when
  // one is beyond what fp32 sums explain, or any element of C is not finite.
  [[nodiscard]] double checked_error() const;

 private:
  std::unique_ptr<Buffer> a_;
  std::unique_ptr<Buffer> b_;
  std::unique_ptr<Buffer> c_;
  std::vector<std::unique_ptr<Buffer>> more_of_b_;
  Rotation rotation_;
  Operands operands_;
  std::vector<int64_t> rows_;
  std::vector<int64_t> columns_;
  std::vector<double> reference_;
};

}  // namespace rigfit::gemm
