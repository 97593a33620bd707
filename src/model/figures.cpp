#include "model/figures.hpp"

#include <algorithm>
#include <array>

namespace rigfit {

std::span<const FigureInfo> all_figures() {
  using enum Better;
  static constexpr auto figures = std::to_array<FigureInfo>({
      {"compute.fp32", "FLOP/s", more, "compute.fp32"},
      {"compute.fp64", "FLOP/s", more, "compute.fp64"},
      {"compute.fp16", "FLOP/s", more, "compute.fp16"},
      {"compute.bf16", "FLOP/s", more, "compute.bf16"},
      {"compute.int8", "OP/s", more, "compute.int8"},
      {"matrix.fp64", "FLOP/s", more, "matrix.fp64"},
      {"matrix.tf32", "FLOP/s", more, "matrix.tf32"},
      {"matrix.fp16", "FLOP/s", more, "matrix.fp16"},
      {"matrix.bf16", "FLOP/s", more, "matrix.bf16"},
      {"matrix.fp8", "FLOP/s", more, "matrix.fp8"},
      {"matrix.fp4", "FLOP/s", more, "matrix.fp4"},
      {"matrix.int8", "OP/s", more, "matrix.int8"},
      {"matrix.int4", "OP/s", more, "matrix.int4"},
      {"gemm", "FLOP/s", more, "gemm"},
      {"ray.triangle", "ray/s", more, "ray.triangle"},
      {"ray.box", "ray/s", more, "ray.box"},
      {"energy.fp32", "FLOP/J", more, "energy.fp32"},
      {"energy.read", "B/J", more, "energy.read"},
      {"bandwidth.read", "B/s", more, "bandwidth.read"},
      {"bandwidth.write", "B/s", more, "bandwidth.write"},
      {"bandwidth.copy", "B/s", more, "bandwidth.copy"},
      {"bandwidth.triad", "B/s", more, "bandwidth.triad"},
      {"bandwidth.random_read", "B/s", more, "bandwidth.random_read"},
      {"bandwidth.random_write", "B/s", more, "bandwidth.random_write"},
      {"bandwidth.strided", "B/s", more, "bandwidth.strided"},
      {"bandwidth.coalescing_width", "B", neither, "bandwidth.strided"},
      {"bandwidth.shared", "B/s", more, "bandwidth.shared"},
      {"occupancy.threads", "B/s", more, "occupancy.threads"},
      {"occupancy.registers", "B/s", more, "occupancy.registers"},
      {"occupancy.shared", "B/s", more, "occupancy.shared"},
      {"cache.l1.size", "B", neither, "caches"},
      {"cache.l1.latency", "s", less, "caches"},
      {"cache.l1.miss_penalty", "s", less, "caches"},
      {"cache.l1.line", "B", neither, "caches"},
      {"cache.l1.sector", "B", neither, "caches"},
      {"cache.l1.ways", "ways", neither, "caches"},
      {"cache.l1.bandwidth", "B/s", more, "caches"},
      {"cache.l2.size", "B", neither, "caches"},
      {"cache.l2.latency", "s", less, "caches"},
      {"cache.l2.miss_penalty", "s", less, "caches"},
      {"cache.l2.line", "B", neither, "caches"},
      {"cache.l2.ways", "ways", neither, "caches"},
      {"cache.l2.bandwidth", "B/s", more, "caches"},
      {"cache.l3.size", "B", neither, "caches"},
      {"cache.l3.latency", "s", less, "caches"},
      {"cache.l3.miss_penalty", "s", less, "caches"},
      {"cache.l3.line", "B", neither, "caches"},
      {"cache.l3.ways", "ways", neither, "caches"},
      {"cache.l3.bandwidth", "B/s", more, "caches"},
      {"latency.memory", "s", less, "caches"},
      {"latency.shared", "s", less, "latency.shared"},
      {"transfer.to_device", "B/s", more, "transfer.to_device"},
      {"transfer.to_host", "B/s", more, "transfer.to_host"},
      {"transfer.peer", "B/s", more, "transfer.peer"},
      {"launch.enqueue", "s", less, "launch.enqueue"},
      {"launch.round_trip", "s", less, "launch.round_trip"},
      {"launch.sync", "s", less, "launch.sync"},
      {"launch.copy", "s", less, "launch.copy"},
      {"launch.graph_capture", "s", less, "launch.graph_capture"},
      {"launch.graph_replay", "s", less, "launch.graph_replay"},
  });
  return figures;
}

const FigureInfo* find_figure(std::string_view name) {
  const auto figures = all_figures();
  const auto found = std::find_if(figures.begin(), figures.end(), [&](const auto& row) { return row.name == name; });
  return found != figures.end() ? &*found : nullptr;
}

const Strings& measurement_names() {
  static const Strings names = [] {
    Strings all;
    for (const FigureInfo& figure : all_figures()) all.emplace_back(figure.name);
    return all;
  }();
  return names;
}

Better better_of(std::string_view name, std::string_view unit) {
  const FigureInfo* figure = find_figure(name);
  if (figure != nullptr && (unit == figure->unit || unit.empty())) return figure->better;
  if (unit == "s" || unit == "cycles" || unit == "J" || unit == "W") return Better::less;
  const bool is_rate = contains(unit, "/");
  return is_rate ? Better::more : Better::neither;
}

}  // namespace rigfit
