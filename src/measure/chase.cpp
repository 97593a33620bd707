#include "measure/chase.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "measure/working_set.hpp"
#include "platform/pages.hpp"

namespace rigfit {
namespace {

constexpr int64_t max_turns = 8192;  // a tenth of a second at a GPU's worst latency

}  // namespace

Chase::Chase(Bench& bench, KernelId kernel, int64_t max_bytes)
    : bench_(bench),
      kernel_(bench.executor.load(kernel)),
      ring_(bench.executor.allocate(max_bytes, Memory::device)),
      out_(bench.executor.allocate(16, Memory::device)),
      words_(static_cast<size_t>(max_bytes / 4)) {}

void Chase::lay(const Ring& ring) {
  // Each ring lies elsewhere, as some pages crowd the same cache sets more than others.
  const uint64_t places = std::min<uint64_t>(32, (words_.size() * 4 - ring.bytes) / huge_page_bytes + 1);
  const auto first = static_cast<uint32_t>(random_.below(places) * huge_page_bytes / 4);
  const auto apart = static_cast<uint32_t>(ring.stride / 4);
  nodes_.resize(static_cast<size_t>(ring.bytes / ring.stride));
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    nodes_[i] = first + i * apart +
                (ring.order == Ring::Order::random_with_offsets ? static_cast<uint32_t>(random_.below(apart)) : 0);
    if (ring.order != Ring::Order::ascending) std::swap(nodes_[i], nodes_[random_.below(i + 1)]);
  }
  for (size_t i = 0; i < nodes_.size(); ++i) words_[nodes_[i]] = nodes_[i + 1 == nodes_.size() ? 0 : i + 1];
  ring_->write(int64_t{4} * first, std::as_bytes(std::span(words_).subspan(first, nodes_.size() * apart)));
  position_ = 0;
  idle_seconds_.reset();

  // A GPU drops its nearest cache between launches, and a CPU driver may change cores, so a small ring is walked
  // again by each launch.
  const int64_t lap = std::ssize(nodes_) / hops_per_turn + 1;
  warm_turns_ = std::ssize(nodes_) <= (bench_.capabilities().runs_on_cpu ? 65536 : 8192) ? lap : 0;
  const int64_t to_evict = 3 * last_cache_bytes(bench_) / 2 / std::min<int64_t>(ring.stride, 128) / hops_per_turn;
  for (int64_t left = std::min(lap, to_evict); left > 0; left -= max_turns) walk(0, std::min(left, max_turns));
}

double Chase::walk(int64_t warm_turns, int64_t turns) {
  const Launch launch{&kernel_,
                      1,
                      {ring_.get(), out_.get()},
                      {nodes_[position_], static_cast<uint32_t>(warm_turns), static_cast<uint32_t>(turns)}};
  poison(*out_, 0, 4);
  const double seconds = bench_.timed([&] { bench_.executor.launch(launch); });
  position_ = (position_ + (warm_turns + turns) * hops_per_turn) % nodes_.size();
  const auto out = read_values<uint32_t>(*out_, 0, 4);
  if (out[0] != nodes_[position_])
    wrong_result(formatted("the chase ended at word {}, not {}", out[0], nodes_[position_]));
  own_seconds_ = out[1] > 0 ? std::optional(1e-9 * out[1]) : std::nullopt;
  clocks_.add(out[2], out[3]);
  return seconds;
}

// Without a timer in the kernel, the launch and its warm-up are timed apart and taken off.
double Chase::seconds_of(int64_t turns) {
  for (int attempt = 0; attempt < 8; ++attempt) {
    const double whole = walk(warm_turns_, turns);
    if (own_seconds_) return *own_seconds_;
    if (!idle_seconds_)
      idle_seconds_ = estimate_median({walk(warm_turns_, 0), walk(warm_turns_, 0), walk(warm_turns_, 0)}).low;
    if (whole > *idle_seconds_) return whole - *idle_seconds_;
    idle_seconds_.reset();
  }
  wrong_result("the chase took no longer with its hops than without");
}

int64_t Chase::turns_for(double seconds) {
  constexpr int64_t trial_turns = 256;
  const double per_turn = seconds_of(trial_turns) / trial_turns;
  if (!own_seconds_) seconds = std::max(seconds, 2 * idle_seconds_.value_or(0));
  return std::clamp(static_cast<int64_t>(seconds / per_turn), trial_turns, max_turns);
}

double Chase::quickest_hop() {
  // A GPU's own timer may step by tens of microseconds.
  const int64_t turns = turns_for(bench_.capabilities().runs_on_cpu ? 1e-4 : 1e-3);
  double best = seconds_of(turns);
  for (int run = 1; run < 4; ++run) best = std::min(best, seconds_of(turns));
  return best / static_cast<double>(turns * hops_per_turn);
}

Measurement Chase::measure() {
  const int64_t turns = turns_for(bench_.plan.sample_seconds / 4);
  clocks_ = {};
  Measurement figure = bench_.measure([&](int64_t hops) { return seconds_of(hops / hops_per_turn); },
                                      turns * hops_per_turn, std::nullopt);
  if (own_seconds_) std::erase(figure.flags, flag::host_timed);
  if (const auto hertz = clocks_.hertz()) {
    figure.details.set("cycles", figure.value * *hertz);
    figure.details.set("measured_clock_hz", *hertz);
  } else if (bench_.device.clock_hz && bench_.device.is_gpu()) {
    figure.details.set("cycles_at_rated_clock", figure.value * *bench_.device.clock_hz);
  }
  return figure;
}

}  // namespace rigfit
