// Discovers the caches. One thread follows a random ring of pointers, so each load waits for the last and none can be
// fetched ahead. The time of a hop, against the ring's size, is a staircase: each plateau is a level, and its edge the
// capacity (latency_curve). The levels are named after the advertised ones that they are nearest to. Further rings
// then show each level's line, sector and ways (cache_geometry).

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/format.hpp"
#include "measure/benchmarks.hpp"
#include "measure/cache_geometry.hpp"
#include "measure/latency_curve.hpp"
#include "measure/working_set.hpp"

namespace rigfit {
namespace {

constexpr size_t named_levels = 3;
constexpr double sweep_share = 8;  // of the time of single figures; a pass has some sixty rings

using Advertised = std::array<std::optional<int64_t>, named_levels>;

Advertised advertised_sizes(const Bench& bench) {
  const Device& device = bench.capabilities().runs_on_cpu ? bench.cpu : bench.device;
  return {device.l1_cache_bytes, device.l2_cache_bytes, device.l3_cache_bytes};
}

int64_t largest_ring(Bench& bench) {
  const Advertised sizes = advertised_sizes(bench);
  // One core sees one instance of a CPU's last cache.
  const int64_t last = bench.capabilities().runs_on_cpu && sizes.back() ? *sizes.back() : last_cache_bytes(bench);
  // At five times the last cache, four hops in five go to memory.
  const int64_t bytes =
      std::min({std::clamp(5 * last, 64 * MiB, GiB), bench.claim_memory() / 2, bench.capabilities().max_buffer_bytes});
  if (bytes < 256 * KiB) throw Error(Failure::out_of_memory, "too little free memory for a latency curve");
  return bytes / KiB * KiB;
}

Measurement exact(int64_t count) {
  const auto value = static_cast<double>(count);
  return {.value = value, .low = value, .high = value};
}

class Hierarchy {
 public:
  explicit Hierarchy(Bench& bench)
      : bench_(bench),
        advertised_(advertised_sizes(bench)),
        room_(largest_ring(bench)),
        chase_(bench, KernelId::chase, room_) {}

  void run() {
    sweep();
    const std::vector<CurveLevel> levels =
        find_levels(curve_, bench_.capabilities().runs_on_cpu ? std::nullopt : advertised_[1]);
    std::vector<Measurement> latencies;
    for (const CurveLevel& level : levels)
      latencies.push_back(latency_at(&level == &levels.back() ? room_ : level.typical_bytes));

    size_t next = 0;
    for (size_t i = 0; i + 1 < levels.size(); ++i) {
      // The far half of a split cache, as on the A100 and H100, is a second plateau within the advertised size. On a
      // CPU such a shelf comes and goes with other programs' share of the cache.
      const bool is_within = next > 0 && advertised_[next - 1] && 10 * levels[i].bytes < 13 * *advertised_[next - 1];
      // RDNA has a cache for each shader array, far smaller than the L2, that its driver does not advertise.
      const bool is_before_l2 =
          next == 1 && bench_.device.arch.starts_with("gfx1") && 4 * levels[i].bytes < advertised_[1].value_or(0);
      if (is_within || is_before_l2) {
        if (!bench_.capabilities().runs_on_cpu)
          report(next - 1, Value::Object{{"part", "outer"}}, levels[i], latencies[i], latencies[i + 1]);
        continue;
      }
      for (; next + 1 < named_levels && advertised_[next + 1] && advertised_[next] &&
             levels[i].bytes > 3 * *advertised_[next];
           ++next)
        report_unseen(next);
      if (next == named_levels) break;
      report(next, Value::Object{}, levels[i], latencies[i],
             next + 1 == named_levels ? latencies.back() : latencies[i + 1]);
      examine(next++, {levels[i].bytes, levels[i].seconds, levels[i + 1].seconds, room_},
              i > 0 ? levels[i - 1].bytes : 0);
    }
    for (; next < named_levels; ++next) report_unseen(next);
    report_memory(latencies.back());
  }

 private:
  // Four footprints to an octave. Passes are far apart in time, so that a disturbance spoils only one of them.
  void sweep() {
    for (int quarter_octaves = 0;; quarter_octaves += 3 * curve_.back().bytes < room_ ? 1 : 2) {
      const int64_t bytes = std::llround(16 * std::exp2(quarter_octaves / 4.0)) * 256;
      if (20 * bytes >= 17 * room_) break;
      curve_.push_back({bytes, 1});
    }
    curve_.push_back({room_, 1});
    std::map<int64_t, std::vector<double>> passes;
    const double end = now_seconds() + sweep_share * bench_.plan.budget_seconds;
    for (int pass = 0; pass < 40 && (pass < 2 || now_seconds() < end); ++pass) {
      for (CurvePoint& point : curve_) {
        if (pass > 0 && point.bytes > (pass == 4 ? room_ / 3 : 4 * MiB)) break;  // large rings are slow to lay
        chase_.lay({point.bytes, stride_});
        std::vector<double>& times = passes[point.bytes];
        times.push_back(chase_.quickest_hop());
        std::sort(times.begin(), times.end());
        point.seconds = times[times.size() / 4];  // the very best would be one lucky choice of pages
      }
    }
  }

  Measurement latency_at(int64_t bytes) {
    chase_.lay({bytes, stride_});
    Measurement figure = chase_.measure();
    figure.details.set("working_set_bytes", bytes);
    busy_ = busy_ || has(figure.flags, flag::busy);
    return figure;
  }

  // A CPU's private caches are advertised truly, so a size far from that shows a neighbour, or unlucky pages.
  [[nodiscard]] bool is_unsure(size_t level, int64_t bytes) const {
    if (!bench_.capabilities().runs_on_cpu || !advertised_[level]) return false;
    return std::abs(static_cast<double>(bytes) / static_cast<double>(*advertised_[level]) - 1) > 0.25;
  }

  static std::string name(size_t level, const char* property) { return formatted("cache.l{}.{}", level + 1, property); }

  void add(const std::string& figure_name, const Value& params, Measurement figure) {
    figure.subject = {.name = figure_name, .params = params};
    bench_.add(std::move(figure));
  }

  void report(size_t number, const Value& params, const CurveLevel& level, const Measurement& hit,
              const Measurement& miss) {
    Measurement size{.value = static_cast<double>(level.bytes), .low = level.low_bytes, .high = level.high_bytes};
    if (busy_) size.flags.emplace_back(flag::busy);
    if (advertised_[number]) size.details.set("advertised_bytes", *advertised_[number]);
    if (is_unsure(number, level.bytes)) size.flags.emplace_back(flag::unsure);
    add(name(number, "size"), params, size);
    add(name(number, "latency"), params, hit);
    if (miss.value <= hit.value)
      return bench_.skip(name(number, "miss_penalty"), NotObserved("the next level was no slower"), params);
    Measurement penalty{.value = miss.value - hit.value,
                        .low = std::max(0.0, *miss.low - *hit.high),
                        .high = *miss.high - *hit.low,
                        .flags = miss.flags,
                        .origin = "derived"};
    if (const Value* clock = hit.details.find("measured_clock_hz"))
      penalty.details.set("cycles", penalty.value * clock->number());
    add(name(number, "miss_penalty"), params, penalty);
  }

  void examine(size_t number, const ObservedCache& cache, int64_t nearer_bytes) {
    const auto attempt = [&](const char* property, const std::function<Measurement()>& observe) {
      const auto flagged = [&] {
        Measurement figure = observe();
        if (busy_) add_once(figure.flags, flag::busy);
        if (figure.low == figure.high && is_unsure(number, cache.bytes)) add_once(figure.flags, flag::unsure);
        return figure;
      };
      if (bench_.wants(name(number, property))) bench_.add_or_skip(Value::Object{}, flagged, name(number, property));
    };
    const bool is_small = cache.bytes <= 4 * MiB;
    attempt("line", [&] {
      if (bench_.capabilities().runs_on_cpu && advertised_[number] && 2 * cache.bytes < *advertised_[number])
        throw NotObserved("this process gets under half of the advertised size");
      const int64_t bytes = observe_line(chase_, cache, is_small ? 8 : 1, bench_.capabilities().runs_on_cpu);
      Measurement line = exact(bytes);
      // A CPU's levels share one line size; prefetchers can make it look otherwise.
      if (!nearest_line_) nearest_line_ = bytes;
      if (bench_.capabilities().runs_on_cpu && bytes != *nearest_line_) line.flags.emplace_back(flag::unsure);
      return line;
    });
    if (number == 0) {
      attempt("sector", [&] {
        if (bench_.capabilities().runs_on_cpu) throw NotObserved("a CPU's prefetchers hide the fills");
        return exact(observe_sector(chase_, cache));
      });
    }
    attempt("ways", [&] {
      if (!is_small || number + 1 == named_levels)
        throw NotObserved("a cache of this size is indexed by physical address");
      return exact(observe_ways(chase_, cache));
    });
    attempt("bandwidth", [&] {
      const int64_t footprint = floor_to_power_of_two(cache.bytes * 2 / 3);
      if (footprint < 2 * nearer_bytes) throw NotObserved("the nearer cache is almost as large");
      return reread_bandwidth(bench_, footprint);
    });
  }

  void report_unseen(size_t number) {
    const std::string reason =
        advertised_[number] ? formatted("advertised as {}, but not observed: the latency curve has no such plateau",
                                        show_bytes(*advertised_[number]))
                            : "neither advertised nor observed";
    for (const std::string& figure_name : measurement_names()) {
      if (figure_name.starts_with(name(number, ""))) bench_.skip(figure_name, SkipCause::not_observed, reason);
    }
  }

  void report_memory(Measurement figure) {
    Value::Array points;
    for (const CurvePoint& point : curve_) points.emplace_back(Value::Array{point.bytes, point.seconds});
    figure.details.set("curve", points);
    if (room_ < 2 * advertised_[2].value_or(advertised_[1].value_or(0))) figure.flags.emplace_back(flag::may_hit_cache);
    add("latency.memory", Value::Object{}, std::move(figure));
  }

  Bench& bench_;
  Advertised advertised_;
  int64_t room_;
  int64_t stride_ = bench_.capabilities().runs_on_cpu ? 64 : 128;
  Chase chase_;
  std::vector<CurvePoint> curve_;
  std::optional<int64_t> nearest_line_;
  bool busy_ = false;
};

}  // namespace

void memory_hierarchy(Bench& bench) { Hierarchy(bench).run(); }

}  // namespace rigfit
