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
  Strings names;
  for (const FigureInfo& figure : all_figures()) {
    if (figure.benchmark == name) names.emplace_back(figure.name);
  }
  return names;
}

std::span<const Benchmark> all_benchmarks() {
  using enum Benchmark::Set;
  using enum Benchmark::Kind;
  using enum KernelId;
  using enum Number;
  static constexpr auto benchmarks = std::to_array<Benchmark>({
      {"compute.fp32", "fma-chains/1", quick, 1, with<compute_rate, fp32>},
      {"compute.fp64", "fma-chains/1", quick, 1, with<compute_rate, fp64>},
      {"compute.fp16", "fma-chains/1", full, 1, with<compute_rate, fp16>},
      {"compute.bf16", "fma-chains/1", full, 1, with<compute_rate, bf16>},
      {"compute.int8", "dot-chains/1", full, 1, with<compute_rate, int8>},
      {"matrix.fp64", "matrix-chains/1", full, 1, with<matrix_rates, fp64>},
      {"matrix.tf32", "matrix-chains/1", full, 3, with<matrix_rates, tf32>},
      {"matrix.fp16", "matrix-chains/1", full, 4, with<matrix_rates, fp16>},
      {"matrix.bf16", "matrix-chains/1", full, 6, with<matrix_rates, bf16>},
      {"matrix.fp8", "matrix-chains/1", full, 2, with<matrix_rates, fp8>},
      {"matrix.fp4", "matrix-chains/1", full, 1, with<matrix_rates, fp4>},
      {"matrix.int8", "matrix-chains/1", full, 3, with<matrix_rates, int8>},
      {"matrix.int4", "matrix-chains/1", full, 1, with<matrix_rates, int4>},
      {"ray.triangle", "nearest-hits/1", full, 2, with<ray_rate, Primitive::triangle>},
      {"ray.box", "nearest-hits/1", full, 2, with<ray_rate, Primitive::box>},
      {"energy.fp32", "energy-counter/1", full, 10, per_joule<compute_rate, fp32>, in_one_piece},
      {"bandwidth.read", "stream/1", quick, 1, with<stream_bandwidth, stream_read>},
      {"bandwidth.write", "stream/1", quick, 1, with<stream_bandwidth, stream_write>},
      {"bandwidth.copy", "stream/1", quick, 1, with<stream_bandwidth, stream_copy>},
      {"bandwidth.triad", "stream/1", quick, 1, with<stream_bandwidth, stream_triad>},
      {"energy.read", "energy-counter/1", full, 10, per_joule<stream_bandwidth, stream_read>, in_one_piece},
      {"bandwidth.random_read", "single-words/1", full, 1, random_read_bandwidth},
      {"bandwidth.strided", "single-words/1", full, 7, strided_bandwidth},
      {"bandwidth.random_write", "single-words/1", full, 1, random_write_bandwidth},
      {"occupancy.threads", "tile-sums/1", full, 9, occupancy_by_threads},
      {"occupancy.registers", "tile-sums/1", full, 2, occupancy_by_registers},
      {"occupancy.shared", "tile-sums/1", full, 3, occupancy_by_shared_memory},
      {"bandwidth.shared", "shared-words/1", full, 6, shared_bandwidth},
      {"latency.shared", "pointer-chase/1", full, 1, shared_latency},
      {"caches", "pointer-chase/1", full, 25, memory_hierarchy, in_one_piece},
      {"transfer.to_device", "queued-copies/1", quick, 8, transfer_to_device, of_the_queue},
      {"transfer.to_host", "queued-copies/1", quick, 8, transfer_to_host, of_the_queue},
      {"transfer.peer", "queued-copies/1", full, 2, transfer_to_peers, of_the_queue},
      {"launch.enqueue", "counted-launches/1", quick, 1, launch_enqueue, of_the_queue},
      {"launch.round_trip", "counted-launches/1", quick, 1, launch_round_trip, of_the_queue},
      {"launch.sync", "counted-launches/1", full, 1, launch_sync, of_the_queue},
      {"launch.copy", "awaited-copies/1", full, 1, launch_copy, of_the_queue},
      {"launch.graph_capture", "counted-launches/1", full, 1, launch_graph_capture, of_the_queue},
      {"launch.graph_replay", "counted-launches/1", full, 1, launch_graph_replay, of_the_queue},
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
      figure.unit = find_figure(figure.subject.name)->unit;
      if (figure.method.empty()) figure.method = benchmark.method;
      figure.created = utc_timestamp();
    }
  });
  run();
}

}  // namespace rigfit
