// Bandwidth of single words, at random or a stride apart.

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/random.hpp"
#include "measure/benchmarks.hpp"
#include "measure/working_set.hpp"

namespace rigfit {
namespace {

constexpr int64_t word_bytes = 4;
constexpr uint32_t at_random = 0;

// Launches follow one another through the first segment of the working set. None visits a word twice.
class WordAccess {
 public:
  WordAccess(Bench& bench, uint32_t stride) : bench_(bench), set_(bench.working_set()), stride_(stride) {
    set_.restore(0);
    const Capabilities& capabilities = bench.capabilities();
    const int64_t words = floor_to_power_of_two(std::min(set_.segment_bytes, GiB) / word_bytes);
    const int64_t units = floor_to_power_of_two(bench.units());
    const int64_t apart = stride == at_random ? 32 : stride;
    const int64_t accesses =
        std::max(4 * capabilities.group_size,
                 std::min(words / apart, capabilities.runs_on_cpu ? units * 2 * MiB / apart : 64 * MiB));
    mask_ = static_cast<uint32_t>(words - 1);
    groups_ = std::clamp<int64_t>(accesses / (16 * capabilities.group_size), 1,
                                  std::min(units * 64, floor_to_power_of_two(capabilities.max_groups)));
    per_item_ = static_cast<uint32_t>(accesses / (groups_ * capabilities.group_size));
  }

  Measurement read() {
    const int64_t group_size = bench_.capabilities().group_size;
    const auto sums = bench_.executor.allocate(groups_ * group_size * word_bytes, Memory::device);
    Launch launch{&bench_.executor.load(KernelId::gather),
                  groups_,
                  {&set_.segment(0), sums.get()},
                  {0, per_item_, stride_, mask_}};
    Measurement figure = measure(launch);
    // Each launch reads other words, so only the last can have left these sums.
    const auto found = read_values<uint32_t>(*sums, 0, groups_ * group_size);
    for (const int64_t item : spot_checks(std::ssize(found), 256)) {
      uint32_t expected = 0;
      for (uint32_t i = 0; i < per_item_; ++i) {
        const auto n = static_cast<uint32_t>(launch.scalars[0] + (item / group_size * per_item_ + i) * group_size +
                                             item % group_size);
        expected +=
            pattern_word((stride_ == at_random ? scattered_word(n, mask_) : n * stride_ & mask_) + WorkingSet::seed(0));
      }
      if (found[item] != expected)
        wrong_result(formatted("sum {} is {:#010x}, not {:#010x}", item, found[item], expected));
    }
    return figure;
  }

  Measurement write() {
    set_.spoil(0, 0, set_.segment_bytes);
    Launch launch{&bench_.executor.load(KernelId::scatter), groups_, {&set_.segment(0)}, {0, per_item_, mask_, 0}};
    Measurement figure = measure(launch, [&] { launch.scalars[3] += 0x51ed2701; });
    for (const int64_t access : spot_checks(accesses(), 256)) {
      const uint32_t word = scattered_word(launch.scalars[0] + static_cast<uint32_t>(access), mask_);
      const uint32_t found = read_values<uint32_t>(set_.segment(0), word * word_bytes, 1).front();
      if (const uint32_t expected = pattern_word(word + launch.scalars[3]); found != expected)
        wrong_result(formatted("word {} is {:#010x}, not {:#010x}", word, found, expected));
    }
    return figure;
  }

 private:
  [[nodiscard]] int64_t accesses() const { return groups_ * per_item_ * bench_.capabilities().group_size; }

  Measurement measure(
      Launch& launch, const std::function<void()>& vary = [] {}) {
    const TimedRun run = [&](int64_t launches) {
      return bench_.timed([&] {
        for (int64_t i = 0; i < launches; ++i) {
          // A whole row more, which keeps alignment, so that no two launches are alike.
          launch.scalars[0] += static_cast<uint32_t>(accesses() + bench_.capabilities().group_size);
          vary();
          bench_.executor.launch(launch);
        }
      });
    };
    Measurement figure = bench_.measure(run, bench_.calibrated(run, 256), static_cast<double>(accesses() * word_bytes));
    const int64_t span = (int64_t{mask_} + 1) * word_bytes;
    figure.details.set("working_set_bytes", span);
    figure.details.set("access_bytes", word_bytes);
    if (span < 4 * set_.cache_bytes) figure.flags.emplace_back(flag::may_hit_cache);
    return figure;
  }

  Bench& bench_;
  WorkingSet& set_;
  uint32_t stride_;
  uint32_t mask_ = 0;
  int64_t groups_ = 0;
  uint32_t per_item_ = 0;
};

// Doubling the stride halves the rate for as long as neighbouring words share a transaction.
void add_coalescing_width(Bench& bench, const std::vector<double>& rates) {
  constexpr const char* name = "bandwidth.coalescing_width";
  for (size_t i = rates.size() - 1; i > 0; --i) {
    if (rates[i] > 0.65 * rates[i - 1]) continue;
    if (i + 1 == rates.size()) return bench.skip(name, NotObserved("the rate still halves at the largest stride"));
    const auto bytes = static_cast<double>(word_bytes << i);
    return bench.add({.subject = Subject{.name = name},
                      .value = bytes,

                      .low = bytes,
                      .high = bytes,
                      .origin = "derived"});
  }
  bench.skip(name, NotObserved("no doubling of the stride halves the rate"));
}

}  // namespace

void random_read_bandwidth(Bench& bench) { bench.add(WordAccess(bench, at_random).read()); }
void random_write_bandwidth(Bench& bench) { bench.add(WordAccess(bench, at_random).write()); }

void strided_bandwidth(Bench& bench) {
  std::vector<double> rates;
  for (uint32_t stride = 1; stride <= 64; stride *= 2) {
    Measurement figure = WordAccess(bench, stride).read();
    figure.subject.params.set("stride", stride);
    rates.push_back(figure.value);
    bench.add(std::move(figure));
  }
  add_coalescing_width(bench, rates);
}

}  // namespace rigfit
