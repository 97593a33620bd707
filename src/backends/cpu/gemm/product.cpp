#include "backends/cpu/gemm/product.hpp"

#include <algorithm>
#include <numeric>

#include "backends/cpu/team.hpp"
#include "platform/instructions.hpp"

namespace rigfit::cpu {
namespace {

constexpr int64_t line_floats = 16;
constexpr int64_t narrow_columns = 128;
constexpr int64_t depth_step = 8;  // whole turns of the unrolled loops, also in pairs of bf16

int64_t parts(int64_t size, int64_t part) { return (size + part - 1) / part; }
int64_t rounded_up(int64_t size, int64_t step) { return parts(size, step) * step; }

struct Stretch {
  int64_t first;
  int64_t size;
};

// One of `count` nearly equal stretches that start at multiples of `step`.
Stretch stretch_of(int64_t size, int64_t step, int64_t count, int64_t index) {
  const auto start = [&](int64_t i) { return std::min(size, parts(size, step) * i / count * step); };
  return {start(index), start(index + 1) - start(index)};
}

}  // namespace

std::span<const GemmKernels> gemm_kernels([[maybe_unused]] const std::string& instruction_set) {
#if defined(__x86_64__)
  return instruction_set == "avx512" ? avx512_gemm : instruction_set == "avx2" ? avx2_gemm : sse2_gemm;
#else
  return neon_gemm;
#endif
}

const GemmKernels* usable_gemm_kernels(const std::string& instruction_set, Number input) {
  for (const GemmKernels& kernels : gemm_kernels(instruction_set)) {
    if (kernels.input == input && (kernels.needs == nullptr || cpu_can_run(kernels.needs))) return &kernels;
  }
  return nullptr;
}

Product::Product(Team& team, const GemmKernels& kernels, const GemmOperands& operands, const Blocking& blocking)
    : team_(team), kernels_(kernels), whole_(operands), blocking_(blocking) {
  const auto threads = static_cast<int64_t>(team.size());
  const TileSize& tile = blocking.tile;
  const bool streams = blocking.path == Path::stream;
  const bool packs_a = streams || blocking.path == Path::blocks;
  blocking_.split_m = blocking.is_alone ? 1 : std::min(blocking.split_m, parts(whole_.m, tile.rows));
  blocking_.split_k = blocking.is_alone ? 1 : std::min(blocking.split_k, parts(whole_.k, depth_step));
  // Blocks shrink until they are equal, and their number keeps every thread busy to the end.
  const int64_t depth = rounded_up(parts(whole_.k, blocking_.split_k), depth_step);
  const int64_t block_k = packs_a ? std::min(blocking.block_k, largest_block_k) : blocking.block_k;
  blocking_.block_k =
      rounded_up(parts(depth, parts(depth, block_k)), blocking.path == Path::dots ? line_floats : depth_step);
  const int64_t panels = parts(whole_.n, tile.columns);
  const int64_t even_step = blocking.is_alone ? 1 : threads / std::gcd(threads, blocking_.split_m * blocking_.split_k);
  split_n_ = std::min(panels, rounded_up(parts(whole_.n, blocking.block_n), even_step));

  const int64_t packed_rows = streams ? whole_.m : tile.rows;
  const int64_t packed_columns =
      blocking.path == Path::direct ? 0 : tile.columns * (streams ? 1 : parts(panels, split_n_));
  packed_a_floats_ = packed_rows * packed_row_words;
  thread_floats_ = rounded_up(packed_a_floats_ + packed_columns * blocking_.block_k, 1024);
  // Streaming returns to C for every thin block, and the rows of a C of 2^n columns would share a few cache sets.
  if (blocking_.split_k > 1 || streams) partial_stride_ = (parts(whole_.n, line_floats) | 1) * line_floats;
  if (blocking_.split_k > 1 && !streams && whole_.n < narrow_columns) partial_stride_ = whole_.n;
  scratch_.emplace(sizeof(float) * (threads * thread_floats_ + blocking_.split_k * layer_floats()));
  for (int64_t number = 0; number < split_n_ * blocking_.split_m * blocking_.split_k; ++number)
    tasks_.push_back(task_at(number));
}

int64_t Product::layer_floats() const { return rounded_up(whole_.m * partial_stride_, line_floats); }

void Product::run(int64_t times) {
  if (blocking_.is_alone) return run_alone(times);
  const int64_t tasks = std::ssize(tasks_);
  const auto threads = static_cast<int64_t>(team_.size());
  next_task_ = 0;
  arrivals_ = 0;
  team_.run([&](size_t member) {
    int64_t meetings = 0;
    // A thread starts with the same task each time, and draws a ticket after each task if there are more.
    for (int64_t round = 0; round < times; ++round) {
      const int64_t first_ticket = round * tasks - threads;
      for (auto task = static_cast<int64_t>(member); task < tasks; task = next_task_++ - first_ticket) {
        run_task(task, member);
        if (tasks <= threads) break;
      }
      meet(meetings);
      if (partial_stride_ == 0) continue;
      add_up(static_cast<int64_t>(member), threads);
      meet(meetings);
    }
  });
}

// On the caller's thread, as a library would: waking another takes as long as a thousand tiny products.
void Product::run_alone(int64_t times) {
  for (int64_t round = 0; round < times; ++round) {
    for (const GemmTask& task : tasks_) kernels_.run(task, blocking_);
    if (partial_stride_ != 0) add_up(0, 1);
  }
}

void Product::meet(int64_t& meetings) { team_.arrive(arrivals_, ++meetings * static_cast<int64_t>(team_.size())); }

GemmTask Product::task_at(int64_t number) const {
  const Stretch rows = stretch_of(whole_.m, blocking_.tile.rows, blocking_.split_m, number % blocking_.split_m);
  const int64_t layer = number / blocking_.split_m % blocking_.split_k;
  const Stretch depth = stretch_of(whole_.k, depth_step, blocking_.split_k, layer);
  const Stretch columns =
      stretch_of(whole_.n, blocking_.tile.columns, split_n_, number / (blocking_.split_m * blocking_.split_k));
  auto* scratch = reinterpret_cast<float*>(scratch_->data());
  float* c = partial_stride_ == 0 ? whole_.c : scratch + team_.size() * thread_floats_ + layer * layer_floats();
  const int64_t c_stride = partial_stride_ == 0 ? whole_.n : partial_stride_;
  const int64_t bytes = bits_of(kernels_.input) / 8;
  return {.a = static_cast<const std::byte*>(whole_.a) + (rows.first * whole_.k + depth.first) * bytes,
          .b = static_cast<const std::byte*>(whole_.b) + (depth.first * whole_.n + columns.first) * bytes,
          .c = c + rows.first * c_stride + columns.first,
          .a_stride = whole_.k,
          .b_stride = whole_.n,
          .c_stride = c_stride,
          .m = rows.size,
          .n = columns.size,
          .k = depth.size,
          .packed_a = scratch,
          .packed_b = scratch + packed_a_floats_};
}

void Product::run_task(int64_t number, size_t member) const {
  GemmTask task = tasks_[static_cast<size_t>(number)];
  task.packed_a += member * thread_floats_;
  task.packed_b += member * thread_floats_;
  kernels_.run(task, blocking_);
}

void Product::add_up(int64_t member, int64_t threads) const {
  const float* partials = reinterpret_cast<const float*>(scratch_->data()) + team_.size() * thread_floats_;
  // Without padding, all the rows are as one.
  const int64_t rows = partial_stride_ == whole_.n ? 1 : whole_.m;
  const Stretch columns = stretch_of(whole_.m * whole_.n / rows, line_floats, threads, member);
  const int64_t between_layers = layer_floats();
  for (int64_t row = 0; row < rows; ++row) {
    float* to = whole_.c + row * whole_.n + columns.first;
    const float* from = partials + row * partial_stride_ + columns.first;
    std::copy_n(from, columns.size, to);
    for (int64_t layer = 1; layer < blocking_.split_k; ++layer) {
      from += between_layers;
      for (int64_t j = 0; j < columns.size; ++j) to[j] += from[j];
    }
  }
}

}  // namespace rigfit::cpu
