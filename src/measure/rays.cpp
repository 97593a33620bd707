// Rays a second, each traced to its nearest hit or its miss. No API tells how many boxes and triangles a ray was tested
// against on its way, so those tests are not what is counted.

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "measure/benchmarks.hpp"
#include "measure/ray_scene.hpp"

namespace rigfit {
namespace {

constexpr int64_t primitive_count = 4096;
constexpr int64_t ray_count = 4096;
constexpr int64_t ray_groups_per_unit = 16;   // rays differ in length, and many groups even that out
constexpr int64_t max_traces = 4096;          // bounds the reference's cost
constexpr int64_t loop_turns_per_ray = 2048;  // a CPU driver's traversal counts against its loop limit

void check_hits(const KnownRays& known, const std::vector<Hits>& found, int64_t turns) {
  std::vector<Hits> expected(ray_count);
  for (int64_t turn = 0; turn < turns; ++turn) {
    for (int64_t item = 0; item < ray_count; ++item)
      expected[item].add(known.nearest[(item + turn * ray_step) % ray_count]);
  }
  for (size_t item = 0; item < found.size(); ++item) {
    const auto [digest, distance] = expected[item % ray_count];
    if (found[item].digest == digest && std::abs(found[item].last_distance - distance) <= ray_tolerance) continue;
    wrong_result(formatted("the hits of item {} are {:#x} at {}, not {:#x} at {}", item, found[item].digest,
                           found[item].last_distance, digest, distance));
  }
}

}  // namespace

void ray_rate(Bench& bench, Primitive primitive) {
  Executor& executor = bench.executor;
  const std::vector<Point3> scene = seeded_primitives(primitive, primitive_count);
  Kernel& kernel = executor.ray_queries().load_ray_kernel(primitive, scene);
  const KnownRays known = seeded_rays(primitive, scene, ray_count);
  const int64_t group_size = bench.capabilities().group_size;
  const int64_t group_bytes = group_size * int64_t{sizeof(Hits)};
  // Whole laps of the rays, so that every device traces the same mix.
  const int64_t lap = ray_count / group_size;
  const int64_t groups = std::max<int64_t>(1, bench.groups_to_fill(ray_groups_per_unit, group_bytes) / lap) * lap;
  const auto points = buffer_of(executor, scene);
  const auto rays = buffer_of(executor, known.rays);
  const auto hits = executor.allocate(groups * group_bytes, Memory::device);
  const TimedRun run = [&](int64_t turns) {
    return bench.timed([&] {
      executor.launch(
          {&kernel, groups, {points.get(), rays.get(), hits.get()}, {static_cast<uint32_t>(turns), ray_count - 1}});
    });
  };

  const int64_t turns =
      bench.calibrated(run, std::min(max_traces, bench.capabilities().max_loop_turns / loop_turns_per_ray));
  poison(*hits, 0, groups * group_bytes);
  Measurement figure = bench.measure(run, turns, static_cast<double>(groups * group_size));
  check_hits(known, read_values<Hits>(*hits, 0, groups * group_size), turns);
  const auto hitting =
      std::count_if(known.nearest.begin(), known.nearest.end(), [](const Hits& hit) { return hit.digest != 0; });
  figure.details.set("primitives", primitive_count);
  figure.details.set("distinct_rays", ray_count);
  figure.details.set("hit_share", static_cast<double>(hitting) / ray_count);
  bench.add(std::move(figure));
}

}  // namespace rigfit
