#pragma once

#include <span>

#include "measure/bench.hpp"

namespace rigfit {

struct Benchmark {
  enum class Set { quick, full };

  enum class Kind {
    usual,
    of_the_queue,  // it times the device's queue, which the CPU back end does not have
    in_one_piece,  // it needs all its time at once, and so is not repeated in rounds
  };

  std::string_view name;    // as in the catalogue of figures
  std::string_view method;  // changes whenever old figures stop being comparable
  Set set;
  double weight;  // its time, in that of single figures, when it sweeps
  void (*run)(Bench&);
  Kind kind = Kind::usual;

  [[nodiscard]] Strings figure_names() const;
};

// In the order in which they run.
std::span<const Benchmark> all_benchmarks();
const Benchmark& benchmark_named(std::string_view name);

// Leaves its checked figures and its skipped rows in `findings`, also when it throws half way.
void run_benchmark(const Benchmark& benchmark, Bench& bench, Backend backend, Findings& findings);
// For one that takes arguments.
void run_benchmark(const Benchmark& benchmark, Bench& bench, Backend backend, Findings& findings,
                   const std::function<void()>& run);

void compute_rate(Bench& bench, Number format);
void matrix_rates(Bench& bench, Number input);
void ray_rate(Bench& bench, Primitive primitive);
void stream_bandwidth(Bench& bench, KernelId kernel);
void random_read_bandwidth(Bench& bench);
void random_write_bandwidth(Bench& bench);
void strided_bandwidth(Bench& bench);
void shared_bandwidth(Bench& bench);
void shared_latency(Bench& bench);
void memory_hierarchy(Bench& bench);
void occupancy_by_threads(Bench& bench);
void occupancy_by_registers(Bench& bench);
void occupancy_by_shared_memory(Bench& bench);
void transfer_to_device(Bench& bench);
void transfer_to_host(Bench& bench);
void transfer_to_peers(Bench& bench);
void launch_enqueue(Bench& bench);
void launch_round_trip(Bench& bench);
void launch_sync(Bench& bench);
void launch_copy(Bench& bench);
void launch_graph_capture(Bench& bench);
void launch_graph_replay(Bench& bench);

}  // namespace rigfit
