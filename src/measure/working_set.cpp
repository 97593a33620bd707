#include "measure/working_set.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"
#include "platform/pages.hpp"

namespace rigfit {
namespace {

constexpr int64_t max_gpu_vectors_per_item = 32;
constexpr int64_t fill_step_bytes = 256 * MiB;  // well under a watchdog on the slowest GPU

// Copy touches two thirds of the set, which is still 16 times the cache. A card gets more, as its memory costs no
// time to page in, and a launch must be long against the gap between launches.
int64_t wanted_bytes(const Bench& bench, int64_t cache) {
  const int64_t least = bench.capabilities().shares_host_memory ? 384 * MiB : 3 * GiB;
  const int64_t most = std::max(bench.capabilities().shares_host_memory ? 3 * GiB / 2 : 6 * GiB, 6 * cache);
  return std::clamp(24 * cache, least, most);
}

}  // namespace

int64_t last_cache_bytes(const Bench& bench) {
  const auto cpu_cache = bench.cpu.last_cache_bytes.value_or(32 * MiB);
  if (bench.capabilities().runs_on_cpu) return cpu_cache;
  // An integrated GPU may share the CPU's last cache. AMD's 256 MiB Infinity Cache is the largest on a card.
  if (bench.capabilities().shares_host_memory) return std::max(cpu_cache, bench.device.last_cache_bytes.value_or(0));
  return bench.device.last_cache_bytes.value_or(256 * MiB);
}

WorkingSet::WorkingSet(Bench& bench) : cache_bytes(last_cache_bytes(bench)), executor_(bench.executor) {
  const Capabilities& capabilities = bench.capabilities();
  // The rest of the limit is left for the kernels' small outputs.
  const int64_t third = std::min(wanted_bytes(bench, cache_bytes), bench.memory_limit - bench.memory_limit / 64) / 3;
  const int64_t largest = std::max<int64_t>(1, std::min(capabilities.max_buffer_bytes, 2 * GiB));
  const int64_t triples = std::max<int64_t>(1, (third + largest - 1) / largest);
  segment_bytes = third / triples;

  const int64_t smallest_chunk = capabilities.group_size * capabilities.vector_bytes * max_gpu_vectors_per_item;
  const int64_t chunks_per_slice = capabilities.runs_on_cpu ? bench.compute_units().value_or(1) : 8;
  max_chunk_bytes = capabilities.runs_on_cpu ? huge_page_bytes : smallest_chunk;
  while (max_chunk_bytes > smallest_chunk && max_chunk_bytes * chunks_per_slice > segment_bytes) max_chunk_bytes /= 2;
  slice_bytes = max_chunk_bytes * chunks_per_slice;
  segment_bytes -= segment_bytes % slice_bytes;
  if (segment_bytes <= 0)
    throw Error(Failure::out_of_memory, formatted("only {} of memory may be used", show_bytes(bench.memory_limit)));

  for (int64_t i = 0; i < 3 * triples; ++i) buffers_.push_back(executor_.allocate(segment_bytes, Memory::device));
  spoiled_.assign(buffers_.size(), {{0, segment_bytes}});
}

void WorkingSet::spoil(size_t segment, int64_t offset, int64_t bytes) { spoiled_[segment].push_back({offset, bytes}); }

void WorkingSet::restore(size_t segment) {
  const Capabilities& capabilities = executor_.capabilities();
  const auto per_item = static_cast<uint32_t>(max_chunk_bytes / (capabilities.group_size * capabilities.vector_bytes));
  const Launch fill{
      &executor_.load(KernelId::stream_write), 0, {buffers_[segment].get()}, {0, per_item, seed(segment)}};
  for (const Range& range : spoiled_[segment]) {
    const int64_t step = std::max(fill_step_bytes, slice_bytes);
    for (int64_t done = 0; done < range.bytes; done += step) {
      launch_over(executor_, fill, range.offset + done, std::min(step, range.bytes - done));
      executor_.wait();
    }
  }
  spoiled_[segment].clear();
}

void launch_over(Executor& executor, Launch launch, int64_t offset, int64_t bytes) {
  const Capabilities& capabilities = executor.capabilities();
  const int64_t chunk_bytes = capabilities.group_size * capabilities.vector_bytes * launch.scalars[1];
  const int64_t end = (offset + bytes) / chunk_bytes;
  for (int64_t first = offset / chunk_bytes; first < end; first += launch.groups) {
    launch.groups = std::min(capabilities.max_groups, end - first);
    launch.scalars[0] = static_cast<uint32_t>(first);
    executor.launch(launch);
  }
}

}  // namespace rigfit
