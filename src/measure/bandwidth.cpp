// Memory bandwidth, as in the STREAM benchmark. The kernels walk a working set many times larger than the last cache.
// Windows of the output are spoiled beforehand and compared afterwards, which shows that the timed launches did the
// work.

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/format.hpp"
#include "base/random.hpp"
#include "hardware/ceilings.hpp"
#include "measure/benchmarks.hpp"
#include "measure/working_set.hpp"

namespace rigfit {
namespace {

constexpr int64_t checked_bytes = 32 * MiB;  // read back in less time than a figure takes
constexpr int64_t stream_word_bytes = sizeof(uint32_t);

// The segments that one launch works on.
struct Operands {
  std::vector<size_t> inputs;
  std::optional<size_t> output;
};

std::vector<Operands> operands_of(KernelId kernel, size_t segments) {
  std::vector<Operands> all;
  for (size_t segment = 0; segment < segments; ++segment) {
    if (kernel == KernelId::stream_read) all.push_back({{segment}, {}});
    if (kernel == KernelId::stream_write) all.push_back({{}, segment});
    if (kernel == KernelId::stream_copy && segment % 3 == 2) all.push_back({{segment - 2}, segment});
    if (kernel == KernelId::stream_triad && segment % 3 == 2) all.push_back({{segment - 2, segment - 1}, segment});
  }
  return all;
}

// Walks round the working set, a few slices a sample. Samples stay short, yet no byte is touched again before all
// the others have been, so none is found in a cache.
class Stream {
 public:
  Stream(Bench& bench, KernelId kernel)
      : bench_(bench),
        set_(bench.working_set()),
        id_(kernel),
        kernel_(bench.executor.load(kernel)),
        ring_(operands_of(kernel, set_.segments())) {
    for (const Operands& operands : ring_) {
      for (const size_t input : operands.inputs) set_.restore(input);
      if (id_ == KernelId::stream_read) sums_.push_back(bench.executor.allocate(sums_bytes(), Memory::device));
      if (!operands.output) continue;
      set_.restore(*operands.output);  // pages it in
      if (id_ != KernelId::stream_write) set_.spoil(*operands.output, 0, set_.segment_bytes);
    }
  }

  Measurement measure() {
    const TimedRun run = [this](int64_t slices) { return bench_.timed([&] { enqueue(slices * set_.slice_bytes); }); };
    per_item_ = candidates().back();
    const int64_t slices = calibrate(run, bench_.plan);
    per_item_ = fastest_candidate(run, slices);

    const std::vector<int64_t> windows = poison_windows();
    const auto arrays = static_cast<int64_t>(ring_.front().inputs.size()) + (ring_.front().output ? 1 : 0);
    Measurement figure = bench_.measure(run, slices, static_cast<double>(arrays * set_.slice_bytes));
    for (const int64_t window : windows) {
      if (window < travelled_) check_window(window);
    }

    const int64_t touched = arrays * ring_bytes();
    figure.details.set("working_set_bytes", touched);
    figure.details.set("bytes_per_item", per_item_ * bench_.capabilities().vector_bytes);
    if (touched < 4 * set_.cache_bytes) figure.flags.emplace_back(flag::may_hit_cache);
    if (const auto ceiling = memory_bytes_per_second(bench_.device)) set_ceiling(figure, *ceiling, 0.05);
    return figure;
  }

 private:
  [[nodiscard]] int64_t ring_bytes() const { return std::ssize(ring_) * set_.segment_bytes; }
  [[nodiscard]] int64_t row_bytes() const {
    return bench_.capabilities().group_size * bench_.capabilities().vector_bytes;
  }
  [[nodiscard]] int64_t sums_bytes() const {
    return set_.segment_bytes / (candidates().front() * row_bytes()) * stream_word_bytes;
  }
  [[nodiscard]] size_t operands_at(int64_t position) const {
    return static_cast<size_t>(position % ring_bytes() / set_.segment_bytes);
  }

  // Vectors per item. Which one saturates a GPU's memory differs by generation.
  [[nodiscard]] std::vector<int64_t> candidates() const {
    if (bench_.capabilities().runs_on_cpu) return {set_.max_chunk_bytes / row_bytes()};
    return id_ == KernelId::stream_read ? std::vector<int64_t>{4, 8, 16, 32} : std::vector<int64_t>{1, 2, 4, 16};
  }

  int64_t fastest_candidate(const TimedRun& run, int64_t slices) {
    if (candidates().size() == 1) return per_item_;
    std::pair<double, int64_t> best{std::numeric_limits<double>::infinity(), per_item_};
    for (int round = 0; round < 3; ++round) {
      for (const int64_t candidate : candidates()) {
        per_item_ = candidate;
        best = std::min(best, {run(slices), candidate});
      }
    }
    return best.second;
  }

  void enqueue(int64_t bytes) {
    for (const int64_t end = travelled_ + bytes; travelled_ < end;) {
      const size_t at = operands_at(travelled_);
      Launch launch{&kernel_, 0, {}, {0, static_cast<uint32_t>(per_item_)}};
      for (const size_t input : ring_[at].inputs) launch.buffers.push_back(&set_.segment(input));
      launch.buffers.push_back(ring_[at].output ? &set_.segment(*ring_[at].output) : sums_[at].get());
      if (id_ == KernelId::stream_write) launch.scalars.push_back(WorkingSet::seed(at));
      const int64_t offset = travelled_ % set_.segment_bytes;
      const int64_t length = std::min(end - travelled_, set_.segment_bytes - offset);
      launch_over(bench_.executor, launch, offset, length);
      travelled_ += length;
    }
  }

  // Reading everything back would take longer than measuring. So chunks are drawn from each stretch of the lap ahead,
  // with its first and last, and only the timed launches can overwrite their poison.
  std::vector<int64_t> poison_windows() {
    const int64_t size = set_.max_chunk_bytes;
    const int64_t chunks = ring_bytes() / size;
    const int64_t stretch = std::max<int64_t>(1, ring_bytes() / checked_bytes);
    Random random(static_cast<uint64_t>(travelled_));
    std::vector<int64_t> windows = {travelled_, travelled_ + ring_bytes() - size};
    for (int64_t first = 0; first + stretch <= chunks; first += stretch) {
      windows.push_back(travelled_ +
                        (first + static_cast<int64_t>(random.below(static_cast<uint64_t>(stretch)))) * size);
    }
    for (const auto& sums : sums_) poison(*sums, 0, sums_bytes());
    for (const int64_t window : windows) {
      if (const auto output = ring_[operands_at(window)].output) {
        poison(set_.segment(*output), window % set_.segment_bytes, size);
        set_.spoil(*output, window % set_.segment_bytes, size);
      }
    }
    return windows;
  }

  [[nodiscard]] std::vector<uint32_t> expected_words(const Operands& operands, int64_t offset) const {
    std::vector<uint32_t> words(static_cast<size_t>(set_.max_chunk_bytes / stream_word_bytes));
    const auto first = static_cast<uint32_t>(offset / stream_word_bytes);
    const uint32_t a = first + WorkingSet::seed(operands.inputs.empty() ? *operands.output : operands.inputs.front());
    for (uint32_t i = 0; i < words.size(); ++i) words[i] = pattern_word(a + i);
    if (id_ != KernelId::stream_triad) return words;
    const uint32_t b = first + WorkingSet::seed(operands.inputs.back());
    for (uint32_t i = 0; i < words.size(); ++i) {
      words[i] =
          std::bit_cast<uint32_t>(std::bit_cast<float>(words[i]) + 2 * std::bit_cast<float>(pattern_word(b + i)));
    }
    return words;
  }

  void check_window(int64_t window) {
    const size_t at = operands_at(window);
    int64_t offset = window % set_.segment_bytes;
    std::vector<uint32_t> expected = expected_words(ring_[at], offset);
    if (id_ == KernelId::stream_read) {
      const auto chunk_words = static_cast<size_t>(per_item_ * row_bytes() / stream_word_bytes);
      std::vector<uint32_t> sums;
      for (size_t i = 0; i < expected.size(); i += chunk_words)
        sums.push_back(std::accumulate(&expected[i], &expected[i] + chunk_words, 0U));
      expected = std::move(sums);
      offset /= static_cast<int64_t>(chunk_words);
    }
    const auto found = read_values<uint32_t>(ring_[at].output ? set_.segment(*ring_[at].output) : *sums_[at], offset,
                                             std::ssize(expected));
    const auto [is, should] = std::mismatch(found.begin(), found.end(), expected.begin());
    if (is == found.end()) return;
    wrong_result(formatted("word {} is {:#010x}, not {:#010x}", offset / stream_word_bytes + (is - found.begin()), *is,
                           *should));
  }

  Bench& bench_;
  WorkingSet& set_;
  KernelId id_;
  Kernel& kernel_;
  std::vector<Operands> ring_;
  std::vector<std::unique_ptr<Buffer>> sums_;
  int64_t per_item_ = 0;
  int64_t travelled_ = 0;  // bytes of one operand since the start, over all laps
};

}  // namespace

void stream_bandwidth(Bench& bench, KernelId kernel) { bench.add(Stream(bench, kernel).measure()); }

}  // namespace rigfit
