#include "measure/benchmarks.hpp"

#include "base/cleanup.hpp"
#include "base/error.hpp"
#include "platform/system.hpp"

namespace rigfit {
namespace {

template <auto Function, auto Argument>
void with(Bench& bench) {
  Function(bench, Argument);
}

template <auto Function, auto Argument>
void per_joule(Bench& bench) {
  bench.count_joules([&] { Function(bench, Argument); });
}

}  // namespace

Strings Benchmark::figure_names() const {
  if (yields.empty()) return {std::string(name)};
  Strings names;
  for (const std::string& pattern : words(yields)) {
    for (const std::string& known : measurement_names()) {
      if (glob_match(pattern, known)) names.push_back(known);
    }
  }
  return names;
}

bool Benchmark::needs_device_queue() const { return name.starts_with("transfer.") || name.starts_with("launch."); }

bool Benchmark::repeats() const { return name != "caches" && !name.starts_with("energy."); }

std::span<const Benchmark> all_benchmarks() {
  using enum Benchmark::Set;
  using enum KernelId;
  using enum Number;
  static constexpr auto benchmarks = std::to_array<Benchmark>({
      {"compute.fp32", "FLOP/s", "fma-chains/1", quick, 1, with<compute_rate, fp32>},
      {"compute.fp64", "FLOP/s", "fma-chains/1", quick, 1, with<compute_rate, fp64>},
      {"compute.fp16", "FLOP/s", "fma-chains/1", full, 1, with<compute_rate, fp16>},
      {"compute.bf16", "FLOP/s", "fma-chains/1", full, 1, with<compute_rate, bf16>},
      {"compute.int8", "OP/s", "dot-chains/1", full, 1, with<compute_rate, int8>},
      {"matrix.fp64", "FLOP/s", "matrix-chains/1", full, 1, with<matrix_rates, fp64>},
      {"matrix.tf32", "FLOP/s", "matrix-chains/1", full, 3, with<matrix_rates, tf32>},
      {"matrix.fp16", "FLOP/s", "matrix-chains/1", full, 4, with<matrix_rates, fp16>},
      {"matrix.bf16", "FLOP/s", "matrix-chains/1", full, 6, with<matrix_rates, bf16>},
      {"matrix.fp8", "FLOP/s", "matrix-chains/1", full, 2, with<matrix_rates, fp8>},
      {"matrix.fp4", "FLOP/s", "matrix-chains/1", full, 1, with<matrix_rates, fp4>},
      {"matrix.int8", "OP/s", "matrix-chains/1", full, 3, with<matrix_rates, int8>},
      {"matrix.int4", "OP/s", "matrix-chains/1", full, 1, with<matrix_rates, int4>},
      {"ray.triangle", "ray/s", "nearest-hits/1", full, 2, with<ray_rate, Primitive::triangle>},
      {"ray.box", "ray/s", "nearest-hits/1", full, 2, with<ray_rate, Primitive::box>},
      {"energy.fp32", "FLOP/J", "energy-counter/1", full, 10, per_joule<compute_rate, fp32>},
      {"bandwidth.read", "B/s", "stream/1", quick, 1, with<stream_bandwidth, stream_read>},
      {"bandwidth.write", "B/s", "stream/1", quick, 1, with<stream_bandwidth, stream_write>},
      {"bandwidth.copy", "B/s", "stream/1", quick, 1, with<stream_bandwidth, stream_copy>},
      {"bandwidth.triad", "B/s", "stream/1", quick, 1, with<stream_bandwidth, stream_triad>},
      {"energy.read", "B/J", "energy-counter/1", full, 10, per_joule<stream_bandwidth, stream_read>},
      {"bandwidth.random_read", "B/s", "single-words/1", full, 1, random_read_bandwidth},
      {"bandwidth.strided", "B/s", "single-words/1", full, 7, strided_bandwidth,
       "bandwidth.strided bandwidth.coalescing_width"},
      {"bandwidth.random_write", "B/s", "single-words/1", full, 1, random_write_bandwidth},
      {"occupancy.threads", "B/s", "tile-sums/1", full, 9, occupancy_by_threads},
      {"occupancy.registers", "B/s", "tile-sums/1", full, 2, occupancy_by_registers},
      {"occupancy.shared", "B/s", "tile-sums/1", full, 3, occupancy_by_shared_memory},
      {"bandwidth.shared", "B/s", "shared-words/1", full, 6, shared_bandwidth},
      {"latency.shared", "s", "pointer-chase/1", full, 1, shared_latency},
      {"caches", "s", "pointer-chase/1", full, 25, memory_hierarchy, "cache.* latency.memory"},
      {"transfer.to_device", "B/s", "queued-copies/1", quick, 8, transfer_to_device},
      {"transfer.to_host", "B/s", "queued-copies/1", quick, 8, transfer_to_host},
      {"transfer.peer", "B/s", "queued-copies/1", full, 2, transfer_to_peers},
      {"launch.enqueue", "s", "counted-launches/1", quick, 1, launch_enqueue},
      {"launch.round_trip", "s", "counted-launches/1", quick, 1, launch_round_trip},
      {"launch.sync", "s", "counted-launches/1", full, 1, launch_sync},
      {"launch.copy", "s", "awaited-copies/1", full, 1, launch_copy},
      {"launch.graph_capture", "s", "counted-launches/1", full, 1, launch_graph_capture},
      {"launch.graph_replay", "s", "counted-launches/1", full, 1, launch_graph_replay},
  });
  return benchmarks;
}

const Benchmark& benchmark_named(std::string_view name) {
  Strings names;
  for (const Benchmark& benchmark : all_benchmarks()) {
    if (benchmark.name == name) return benchmark;
    names.emplace_back(benchmark.name);
  }
  throw InputError(0, unknown_name("benchmark", name, names));
}

void run_benchmark(const Benchmark& benchmark, Bench& bench, Backend backend, Findings& findings) {
  run_benchmark(benchmark, bench, backend, findings, [&] { benchmark.run(bench); });
}

void run_benchmark(const Benchmark& benchmark, Bench& bench, Backend backend, Findings& findings,
                   const std::function<void()>& run) {
  const auto place = [&](Subject& subject) {
    subject.device = bench.device.id;
    subject.backend = backend;
    if (subject.name.empty()) subject.name = benchmark.name;
  };
  const Cleanup hand_over([&] {
    findings = std::exchange(bench.findings, {});
    for (Skip& skip : findings.skipped) place(skip.subject);
    for (Measurement& figure : findings.measurements) {
      place(figure.subject);
      if (figure.unit.empty()) figure.unit = benchmark.unit;
      if (figure.method.empty()) figure.method = benchmark.method;
      figure.created = utc_timestamp();
    }
  });
  run();
}

}  // namespace rigfit
