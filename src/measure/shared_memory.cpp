#include "base/format.hpp"
#include "measure/benchmarks.hpp"
#include "measure/chase.hpp"

namespace rigfit {
namespace {

constexpr uint32_t places = 1024;
constexpr uint32_t words_per_turn = 16;

void check_sums(const std::vector<uint32_t>& found, size_t group_size, uint32_t stride, int64_t turns) {
  std::vector<uint32_t> before = {0};  // the turns' sums up to each place, for two laps
  for (uint32_t place = 0; place < 2 * places; ++place) {
    before.push_back(before.back());
    for (uint32_t j = 0; j < words_per_turn; ++j) before.back() += pattern_word(place % places + 64 * j);
  }
  for (size_t item = 0; item < found.size(); ++item) {
    const size_t start = item % group_size * stride % places;
    const auto expected =
        static_cast<uint32_t>(turns / places * before[places] + before[start + turns % places] - before[start]);
    if (found[item] != expected)
      wrong_result(formatted("sum {} is {:#010x}, not {:#010x}", item, found[item], expected));
  }
}

}  // namespace

void shared_bandwidth(Bench& bench) {
  Kernel& kernel = bench.executor.load(KernelId::shared_read);
  const int64_t group_size = bench.capabilities().group_size;
  const int64_t groups = bench.groups_to_fill(8, 4 * group_size);
  const int64_t items = groups * group_size;
  const auto input = buffer_of(bench.executor, pattern_words(0, shared_words));
  const auto sums = bench.executor.allocate(4 * items, Memory::device);
  std::optional<double> unconflicted;
  // Bank conflicts are between the items of a group.
  for (uint32_t stride = 1; stride <= (group_size > 1 ? 32 : 1); stride *= 2) {
    const TimedRun run = [&](int64_t turns) {
      return bench.timed([&] {
        bench.executor.launch({&kernel, groups, {input.get(), sums.get()}, {static_cast<uint32_t>(turns), stride}});
      });
    };
    const int64_t turns = bench.calibrated(run, bench.capabilities().max_loop_turns / (2 * words_per_turn));
    poison(*sums, 0, 4 * items);
    Measurement figure = bench.measure(run, turns, 4.0 * words_per_turn * static_cast<double>(items));
    check_sums(read_values<uint32_t>(*sums, 0, items), group_size, stride, turns);
    if (!unconflicted) unconflicted = figure.value;
    figure.subject.params.set("stride", stride);
    figure.details.set("conflict_slowdown", *unconflicted / figure.value);
    bench.add(std::move(figure));
  }
}

void shared_latency(Bench& bench) {
  Chase chase(bench, KernelId::shared_chase, 4 * shared_words);
  chase.lay({.bytes = 4 * shared_words, .stride = 4});
  bench.add(chase.measure());
}

}  // namespace rigfit
