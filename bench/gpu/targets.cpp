#include "targets.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/format.hpp"
#include "hardware/cuda_target.hpp"

namespace rigfit {
namespace {

struct RateTarget {
  std::string name;
  Value::Object params;
  double share_of_ceiling;
  double on_h100_sxm;
};

// Cycles of a hop on NVIDIA's cards, as RRZE-HPC/gpu-benches, caps-tum/mt4g and markdewing/AI_kernels publish them.
struct LatencyTarget {
  const char* name;
  double lowest;
  double highest;
  int first_sm;
};

void check_rate(const Card& card, const RateTarget& target) {
  const Measurement figure = card.best_figure(target.name, target.params);
  const auto shown = [&](double rate) { return show_quantity(rate, figure.unit); };
  if (contains(card.bench.device.name, "H100 80GB HBM3")) {
    card.score.judge(formatted("{} of {} on an H100 SXM", target.name, shown(target.on_h100_sxm)), shown(figure.value),
                     figure.value >= target.on_h100_sxm);
  }
  if (const Value* faster = figure.details.find("faster_instruction"))
    throw Error(Failure::unsupported, formatted("it needs {}, which was not measured", faster->text()));
  if (!figure.ceiling)
    throw Error(Failure::unsupported, formatted("{}, but no ceiling is known for this card", shown(figure.value)));
  // A card under load may run below its rated clock.
  const bool at_rated_clock = figure.details.find("measured_clock_hz") == nullptr;
  const double share = at_rated_clock ? std::min(0.8, target.share_of_ceiling) : target.share_of_ceiling;
  card.score.judge(formatted("{} at {} of its ceiling", target.name, share),
                   formatted("{} of {}", shown(figure.value), shown(*figure.ceiling)),
                   figure.value >= share * *figure.ceiling);
}

// Methods differ by 20 to 40% on one card, so the range is widened by 30%.
void check_latency(const Card& card, const Findings& findings, const LatencyTarget& target) {
  if (sm_number(card.bench.device.arch).value_or(0) < target.first_sm)
    throw Error(Failure::unsupported, "no published figures are held for this architecture");
  const double least = 0.7 * target.lowest;
  const double most = 1.3 * target.highest;
  const std::string wanted = formatted("{} of {:.0f} to {:.0f} cycles", target.name, least, most);
  for (const Measurement& figure : findings.measurements) {
    const Value* cycles = figure.details.find("cycles");
    if (figure.subject.name != target.name || !figure.subject.params.members().empty() || cycles == nullptr) continue;
    return card.score.judge(wanted, formatted("{:.0f} cycles", cycles->number()),
                            least <= cycles->number() && cycles->number() <= most);
  }
  card.score.judge(wanted, "no cycle count", false);
}

// A split cache has two rows, and the outer one is the whole.
void check_l2_size(const Card& card, const Findings& caches) {
  const auto advertised = card.bench.device.l2_cache_bytes;
  if (!advertised) throw Error(Failure::unsupported, "the driver advertises no size");
  double bytes = 0;
  for (const Measurement& figure : caches.measurements) {
    if (figure.subject.name == "cache.l2.size") bytes = std::max(bytes, figure.value);
  }
  card.score.judge("cache.l2.size within 25% of " + show_bytes(*advertised),
                   bytes > 0 ? show_bytes(std::llround(bytes)) : "not observed",
                   std::abs(bytes / static_cast<double>(*advertised) - 1) <= 0.25);
}

}  // namespace

void check_targets(const Card& card) {
  const int sm = sm_number(card.bench.device.arch).value_or(0);
  const char* matrix = sm > 0 && sm < 80 ? "matrix.fp16" : "matrix.bf16";
  const std::vector<RateTarget> rates = {
      {"compute.fp32", {}, 0.95, 62e12},
      {"bandwidth.read", {}, 0.8, 3e12},
      {matrix, Value::Object{{"accumulate", "fp32"}, {"sparse", false}}, 0.7, 800e12}};
  for (const RateTarget& target : rates)
    card.score.attempt(target.name + " against its ceiling", [&] { check_rate(card, target); });

  card.score.attempt("the caches", [&] {
    const Findings caches = card.findings_of("caches");
    card.score.attempt("cache.l2.size", [&] { check_l2_size(card, caches); });
    const std::vector<LatencyTarget> latencies = {
        {"cache.l1.latency", 27, 44, 70}, {"cache.l2.latency", 206, 360, 70}, {"latency.memory", 425, 936, 70}};
    for (const LatencyTarget& target : latencies)
      card.score.attempt(target.name, [&] { check_latency(card, caches, target); });
  });
  card.score.attempt("latency.shared", [&] {
    check_latency(card, card.findings_of("latency.shared"), {"latency.shared", 29, 30, 80});
  });
}

}  // namespace rigfit
