#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "backends/cpu/executor.hpp"
#include "backends/cpu/gemm/kernels.hpp"
#include "platform/pages.hpp"

namespace rigfit::cpu {

// C (m x n) = A (m x k) B (k x n), row-major and without padding.
struct GemmOperands {
  const void* a;
  const void* b;
  float* c;
  int64_t m;
  int64_t n;
  int64_t k;
};

std::span<const GemmKernels> gemm_kernels(const std::string& instruction_set);
const GemmKernels* usable_gemm_kernels(const std::string& instruction_set, Number input);  // or null

// One matrix product, cut into tasks that the team's threads take as they go.
class Product {
 public:
  Product(Team& team, const GemmKernels& kernels, const GemmOperands& operands, const Blocking& blocking);

  void run(int64_t times);

 private:
  [[nodiscard]] GemmTask task_at(int64_t number) const;
  void run_alone(int64_t times);
  void run_task(int64_t number, size_t member) const;
  [[nodiscard]] int64_t layer_floats() const;  // of the C of one part of k
  void add_up(int64_t member, int64_t threads) const;
  void meet(int64_t& meetings);

  Team& team_;
  const GemmKernels& kernels_;
  GemmOperands whole_;
  Blocking blocking_;
  int64_t split_n_ = 1;
  // In floats, of the scratch memory: each thread's packed A and B, then a C for each part of k that needs one.
  int64_t packed_a_floats_ = 0;
  int64_t thread_floats_ = 0;
  int64_t partial_stride_ = 0;  // zero when tasks write C itself
  std::optional<Pages> scratch_;
  std::vector<GemmTask> tasks_;  // with the first thread's scratch memory
  alignas(64) std::atomic<int64_t> next_task_{0};
  std::atomic<int64_t> arrivals_{0};
};

}  // namespace rigfit::cpu
