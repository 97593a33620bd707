#include "measure/batch.hpp"

#include "base/error.hpp"

namespace rigfit {
namespace {

// Empty where the driver has no graphs, or a library refuses to be captured.
std::function<void()> graph_of(Executor& executor, const std::function<void(int64_t)>& enqueue) try {
  return executor.graphs().capture([&] { enqueue(repeats_in_a_graph); });
} catch (const Error& error) {
  if (error.failure() != Failure::unsupported) throw;
  return {};
}

}  // namespace

double time_batch(Bench& bench, int64_t times, const std::function<void(int64_t)>& enqueue) {
  std::function<void()> replay;
  if (times >= repeats_in_a_graph && bench.capabilities().has_costly_launches)
    replay = graph_of(bench.executor, enqueue);
  if (!replay) return bench.timed([&] { enqueue(times); });

  replay();  // the first replay also uploads the graph
  bench.executor.wait();
  const int64_t replays = times / repeats_in_a_graph;
  const double seconds = bench.timed([&] {
    for (int64_t i = 0; i < replays; ++i) replay();
  });
  return seconds * static_cast<double>(times) / static_cast<double>(replays * repeats_in_a_graph);
}

}  // namespace rigfit
