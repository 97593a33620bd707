#include "gemm.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "hardware/cuda_target.hpp"
#include "measure/gemm/benchmark.hpp"

namespace rigfit {
namespace {

gemm::Implementations implementations_with_library(const Card& card) {
  gemm::Implementations implementations =
      gemm::implementations_of(card.backend, card.bench.executor, card.bench.device);
  if (!implementations.missing.empty()) throw Error(Failure::absent, implementations.missing.front().reason);
  return implementations;
}

// Our figure comes first, and the library's last. Throws Error if one is missing.
std::vector<Measurement> race(const Card& card, const gemm::Implementations& implementations, Number dtype,
                              double seconds) {
  Bench& bench = card.bench;
  int64_t side = 4096;
  while (256 * side * side > bench.claim_memory() && side > 16) side /= 2;
  bench.findings = {};
  gemm::measure_problem(bench, implementations, {side, side, side, dtype}, {seconds, 2 * seconds + 10});
  const Findings findings = std::exchange(bench.findings, {});
  card.score.vet(findings);
  if (!findings.skipped.empty()) throw Error(Failure::unsupported, findings.skipped.front().reason);
  return findings.measurements;
}

void check_share(const Card& card, Number dtype, double min_share, double seconds) {
  const std::string target = formatted("gemm {} at {} of the library", name_of(dtype), min_share);
  card.score.attempt(target, [&] {
    const int sm = sm_number(card.bench.device.arch).value_or(0);
    if (dtype != Number::fp32 && (sm < 75 || (sm >= 100 && sm < 120)))
      throw Error(Failure::unsupported, "rigfit has no GEMM kernel for this chip's fastest matrix instruction");
    const std::vector<Measurement> figures = race(card, implementations_with_library(card), dtype, seconds);
    const Measurement& ours = figures.front();
    const Measurement& library = figures.back();
    card.score.judge(target,
                     formatted("{} against {} at {}^3, with {}", show_quantity(ours.value, "FLOP/s"),
                               show_quantity(library.value, "FLOP/s"), json_line(ours.subject.params.at("m")),
                               json_line(ours.details.at("config"))),
                     ours.value >= min_share * library.value);
  });
}

}  // namespace

double library_sgemm_flops(const Card& card) {
  gemm::Implementations implementations = implementations_with_library(card);
  std::erase_if(implementations.available,
                [](const auto& implementation) { return implementation->name() == gemm::own_name; });
  return race(card, implementations, Number::fp32, 0.5).back().value;
}

void check_gemm(const Card& card, double seconds) {
  check_share(card, Number::fp32, 0.9, seconds);
  check_share(card, card.bench.device.arch == "sm_75" ? Number::fp16 : Number::bf16, 0.6, seconds);
}

}  // namespace rigfit
