#include "measure/gemm/shares.hpp"

#include <algorithm>

#include "base/fields.hpp"

namespace rigfit::gemm {
namespace {

const Measurement* fastest(const std::vector<Measurement>& measured, const Strings& names) {
  const Measurement* best = nullptr;
  for (const Measurement& figure : measured) {
    const Value* sparse = figure.subject.params.find("sparse");
    const Value* sums = figure.subject.params.find("accumulate");
    if (!has(names, figure.subject.name) || has(figure.flags, flag::above_ceiling) ||
        (sparse != nullptr && sparse->flag()) || (sums != nullptr && *sums != Value("fp32")))
      continue;
    if (best == nullptr || figure.value > best->value) best = &figure;
  }
  return best;
}

// Without matrix instructions, 16-bit operands are widened and multiplied as fp32.
Strings peaks_for(Number dtype) {
  if (dtype == Number::fp32) return {"compute.fp32"};
  return {"compute.fp32", "matrix." + name_of(dtype)};
}

}  // namespace

Strings roofline_benchmarks(const std::vector<Problem>& problems) {
  Strings names;
  for (const Problem& problem : problems) {
    for (const std::string& name : peaks_for(problem.dtype)) add_once(names, name);
    add_once(names, "bandwidth.read");
  }
  return names;
}

double slowest_healthy_seconds(const Problem& problem, const std::vector<Measurement>& measured) {
  constexpr double products = 16;
  constexpr double poor_share = 0.02;
  constexpr double poor_bytes_per_second = 1e8;
  const Measurement* peak = fastest(measured, {"compute.fp32"});
  return products * problem.flops() / (poor_share * (peak != nullptr ? peak->value : 1e10)) +
         problem.bytes() / poor_bytes_per_second;
}

void add_shares(Measurement& figure, const std::vector<Measurement>& measured) {
  const auto problem = decoded<Problem>(figure.subject.params);
  const Measurement* peak = fastest(measured, peaks_for(problem.dtype));
  if (peak == nullptr) return;
  double peak_rate = peak->value;
  // A library uses the faster instruction, and would pass the measured one.
  if (peak->details.find("faster_instruction") != nullptr) {
    if (!peak->ceiling) return;
    peak_rate = *peak->ceiling;
    figure.details.set("peak_is_ceiling", true);
  }
  figure.details.set("peak", peak_rate);
  figure.details.set("peak_of", peak->subject.name);
  figure.details.set("share_of_peak", figure.value / peak_rate);
  const Measurement* bandwidth = fastest(measured, {"bandwidth.read"});
  if (bandwidth == nullptr) return;
  const double roofline = std::min(peak_rate, bandwidth->value * problem.flops() / problem.bytes());
  figure.details.set("roofline", roofline);
  figure.details.set("share_of_roofline", figure.value / roofline);
}

}  // namespace rigfit::gemm
