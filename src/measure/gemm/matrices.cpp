#include "measure/gemm/matrices.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/random.hpp"
#include "measure/checking.hpp"

namespace rigfit::gemm {
namespace {

constexpr int64_t elements_at_a_time = 1 << 19;
constexpr int64_t grid_side = 48;
constexpr int64_t longest_grid_side = 512;  // where the other dimension is short

// An endless matrix, any element of which can be worked out again: the host keeps no copy of the operands.
class Source {
 public:
  explicit Source(Number dtype) {
    for (int step = 0; dtype != Number::fp32 && step < 1 << table_bits; ++step) {
      codes_.push_back(static_cast<uint16_t>(encode_number(dtype, std::ldexp(step, 1 - table_bits) - 1)));
      values_.push_back(static_cast<float>(decode_number(dtype, codes_.back())));
    }
  }

  [[nodiscard]] float at(int64_t index) const {
    if (!values_.empty()) return values_[bits_at(index) >> (64 - table_bits)];
    return static_cast<float>(static_cast<int32_t>(bits_at(index) >> 32)) * 0x1p-31F;
  }

  void fill(Buffer& buffer, int64_t first, int64_t count) const {
    if (codes_.empty()) return write<float>(buffer, count, [&](int64_t i) { return at(first + i); });
    write<uint16_t>(buffer, count, [&](int64_t i) { return codes_[bits_at(first + i) >> (64 - table_bits)]; });
  }

 private:
  static constexpr int table_bits = 14;

  static uint64_t bits_at(int64_t index) { return Random(static_cast<uint64_t>(index) * 0x9e3779b97f4a7c15).next(); }

  template <class Element, class Make>
  static void write(Buffer& buffer, int64_t count, Make make) {
    std::vector<Element> chunk;
    for (int64_t done = 0; done < count; done += elements_at_a_time) {
      chunk.resize(static_cast<size_t>(std::min(elements_at_a_time, count - done)));
      for (int64_t i = 0; i < std::ssize(chunk); ++i) chunk[i] = make(done + i);
      buffer.write(done * int64_t{sizeof(Element)}, std::as_bytes(std::span(chunk)));
    }
  }

  std::vector<uint16_t> codes_;
  std::vector<float> values_;
};

std::vector<int64_t> grid_lines(int64_t size, int64_t other_size) {
  std::vector<int64_t> lines =
      spot_checks(size, std::clamp(grid_side * grid_side / other_size, grid_side, longest_grid_side));
  std::sort(lines.begin(), lines.end());
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return lines;
}

// An element is about sqrt(k) / 3. Matrix units truncate their sums, so their share of error grows with k, not its
// root. One lost product, about 1/3, is still beyond this up to a k of 100,000.
double tolerance_of(const Problem& problem) {
  const auto k = static_cast<double>(problem.k);
  return 0x1p-24 * (32 + k / 2) * std::sqrt(k) / 3;
}

// Whole 16-byte words, for APIs that take nothing smaller.
std::unique_ptr<Buffer> allocate(Executor& executor, int64_t bytes) {
  return executor.allocate((bytes + 15) / 16 * 16, Memory::device);
}

}  // namespace

Matrices::Matrices(Executor& executor, const Problem& problem)
    : a_(allocate(executor, problem.m * problem.k * problem.element_bytes())),
      b_(allocate(executor, problem.k * problem.n * problem.element_bytes())),
      c_(allocate(executor, problem.m * problem.n * 4)),
      operands_{problem, a_.get(), b_.get(), c_.get()},
      rows_(grid_lines(problem.m, problem.n)),
      columns_(grid_lines(problem.n, problem.m)),
      reference_(rows_.size() * columns_.size()) {
  const Source source(problem.dtype);
  const int64_t b_start = problem.m * problem.k;
  source.fill(*a_, 0, b_start);
  source.fill(*b_, b_start, problem.k * problem.n);
  std::vector<double> b_row(columns_.size());
  for (int64_t k = 0; k < problem.k; ++k) {
    for (size_t j = 0; j < columns_.size(); ++j) b_row[j] = source.at(b_start + k * problem.n + columns_[j]);
    for (size_t i = 0; i < rows_.size(); ++i) {
      const double a = source.at(rows_[i] * problem.k + k);
      for (size_t j = 0; j < b_row.size(); ++j) reference_[i * b_row.size() + j] += a * b_row[j];
    }
  }
}

void Matrices::rotate_b(Executor& executor, int64_t count) {
  const Problem& problem = operands_.problem;
  const int64_t bytes = problem.k * problem.n * problem.element_bytes();
  rotation_.buffers.assign(1, b_.get());
  while (std::ssize(rotation_.buffers) < count) {
    rotation_.buffers.push_back(more_of_b_.emplace_back(allocate(executor, bytes)).get());
    executor.copy(*b_, *rotation_.buffers.back(), bytes);
  }
  executor.wait();
  operands_.copies_of_b = &rotation_;
}

void Matrices::poison_product() { poison(*c_, 0, operands_.problem.m * operands_.problem.n * 4); }

double Matrices::checked_error() const {
  const Problem& problem = operands_.problem;
  const double tolerance = tolerance_of(problem);
  const auto place_of = [&](size_t point) {
    return rows_[point / columns_.size()] * problem.n + columns_[point % columns_.size()];
  };
  const auto element = [&](int64_t place) { return formatted("C[{}][{}]", place / problem.n, place % problem.n); };
  const auto is_not_finite = [](float value) { return !std::isfinite(value); };
  double squared_errors = 0;
  double squared_values = 0;
  size_t point = 0;
  for (int64_t first = 0; first < problem.m * problem.n; first += elements_at_a_time) {
    const auto found = read_values<float>(*c_, first * 4, std::min(elements_at_a_time, problem.m * problem.n - first));
    if (std::count_if(found.begin(), found.end(), is_not_finite) > 0) {
      wrong_result(element(first + (std::find_if(found.begin(), found.end(), is_not_finite) - found.begin())) +
                   " was not written, or is not finite");
    }
    for (; point < reference_.size() && place_of(point) < first + std::ssize(found); ++point) {
      const double value = found[place_of(point) - first];
      const double exact = reference_[point];
      if (std::abs(value - exact) > tolerance)
        wrong_result(formatted("{} is {:.8g}, not {:.8g}", element(place_of(point)), value, exact));
      squared_errors += (value - exact) * (value - exact);
      squared_values += exact * exact;
    }
  }
  return std::sqrt(squared_values > 0 ? squared_errors / squared_values : squared_errors);
}

}  // namespace rigfit::gemm
