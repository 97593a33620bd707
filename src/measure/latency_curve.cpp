// The curve's logarithm is cut into flat pieces by a change-point search. A piece that is wide and flat enough, and
// clearly slower than the one before, is a level, and the steepest climb after it marks its capacity.

#include "measure/latency_curve.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <tuple>

#include "base/statistics.hpp"

namespace rigfit {
namespace {

constexpr double segment_cost = 0.05;  // in squared log latency: what a change point must explain
constexpr double flat_slope = 0.55;    // of log latency against log footprint
constexpr double min_step = 1.6;       // from one cache level to the next
constexpr double min_span = 1.35;      // of a plateau's footprints
constexpr double min_far_step = 1.15;  // from the far half of an L2 to memory; a GH200 shows 1.25

struct Segment {
  size_t first;
  size_t last;
  double seconds = 0;
};

// Optimal partitioning (Jackson et al., 2005) into constant pieces.
std::vector<Segment> segments_of(const std::vector<CurvePoint>& curve) {
  std::vector<double> best(curve.size() + 1, std::numeric_limits<double>::infinity());
  std::vector<size_t> start(best.size());
  best[0] = 0;
  for (size_t end = 1; end < best.size(); ++end) {
    double sum = 0;
    double squares = 0;
    for (size_t first = end; first-- > 0;) {
      const double y = std::log(curve[first].seconds);
      sum += y;
      squares += y * y;
      const double cost = best[first] + segment_cost + squares - sum * sum / static_cast<double>(end - first);
      if (cost < best[end]) std::tie(best[end], start[end]) = std::pair(cost, first);
    }
  }
  std::vector<Segment> segments;
  for (size_t end = curve.size(); end > 0; end = start[end]) {
    std::vector<double> times;
    for (size_t i = start[end]; i < end; ++i) times.push_back(curve[i].seconds);
    segments.insert(segments.begin(), {start[end], end - 1, estimate_median(times).median});
  }
  return segments;
}

double ratio(int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); }

bool is_plateau(const std::vector<CurvePoint>& curve, const Segment& segment) {
  const CurvePoint& first = curve[segment.first];
  const CurvePoint& last = curve[segment.last];
  const double span = ratio(last.bytes, first.bytes);
  return span >= min_span && std::log(last.seconds / first.seconds) < flat_slope * std::log(span);
}

// The capacity lies where the climb is steepest. No fixed share of the climb would do: on scattered pages misses start
// well before the capacity, and with a policy that resists thrashing they grow only slowly after it.
void place_edge(CurveLevel& level, const std::vector<CurvePoint>& curve, const Segment& own, const Segment& next) {
  const double ceiling = std::min(next.seconds, 4 * own.seconds);  // so that a later level's climb does not count
  const auto rise = [&](size_t to) {
    return std::min(curve[to].seconds, ceiling) - std::min(curve[to - 1].seconds, ceiling);
  };
  size_t steepest = own.last + 1;
  for (size_t to = steepest; to <= next.first; ++to) {
    if (rise(to) > rise(steepest)) steepest = to;
  }
  double weights = 0;
  double weighted_log = 0;
  for (size_t to = std::max<size_t>(steepest, 3) - 2; to <= std::min(steepest + 2, curve.size() - 1); ++to) {
    const double weight = std::pow(rise(to), 3);
    weights += weight;
    weighted_log +=
        weight * std::log(static_cast<double>(curve[to - 1].bytes) * static_cast<double>(curve[to].bytes)) / 2;
  }
  level.bytes = std::llround(std::exp(weighted_log / weights));
  level.low_bytes = level.high_bytes = level.bytes;
  // The interval spans every step at least half as steep.
  for (size_t to = own.last + 1; to <= next.first; ++to) {
    if (2 * rise(to) < rise(steepest)) continue;
    level.low_bytes = std::min(level.low_bytes, curve[to - 1].bytes);
    level.high_bytes = std::max(level.high_bytes, curve[to].bytes);
  }
}

// The points from `least` to `most` times `bytes`.
std::optional<Segment> points_between(const std::vector<CurvePoint>& curve, int64_t bytes, double least, double most) {
  std::optional<Segment> found;
  for (size_t i = 0; i < curve.size(); ++i) {
    const double multiple = ratio(curve[i].bytes, bytes);
    if (multiple < least || multiple > most) continue;
    if (!found) found = Segment{i, i};
    found->last = i;
  }
  if (found) found->seconds = curve[(found->first + found->last) / 2].seconds;
  return found;
}

// The far half is a shelf of two or three points, which ends near twice the near half's capacity.
void add_far_half(std::vector<CurveLevel>& levels, const std::vector<CurvePoint>& curve, int64_t advertised_bytes) {
  if (levels.size() < 2) return;
  const CurveLevel& near_half = levels[levels.size() - 2];
  if (std::abs(2 * ratio(near_half.bytes, advertised_bytes) - 1) > 0.25) return;
  const auto shelf = points_between(curve, near_half.bytes, 1.2, 1.75);
  const auto beyond = points_between(curve, near_half.bytes, 2.3, 4);
  if (!shelf || !beyond || shelf->first == shelf->last) return;
  const CurvePoint& first = curve[shelf->first];
  const CurvePoint& last = curve[shelf->last];
  const bool is_flat = std::log(last.seconds / first.seconds) < flat_slope * std::log(ratio(last.bytes, first.bytes));
  if (!is_flat || beyond->seconds < min_far_step * last.seconds) return;

  size_t steepest = shelf->last + 1;
  const auto rise = [&](size_t to) { return curve[to].seconds - curve[to - 1].seconds; };
  for (size_t to = steepest; to <= beyond->first; ++to) {
    if (rise(to) > rise(steepest)) steepest = to;
  }
  CurveLevel far_half{shelf->seconds, curve[(shelf->first + shelf->last + 1) / 2].bytes};
  far_half.low_bytes = curve[steepest - 1].bytes;
  far_half.high_bytes = curve[steepest].bytes;
  far_half.bytes =
      std::llround(std::sqrt(static_cast<double>(far_half.low_bytes) * static_cast<double>(far_half.high_bytes)));
  levels.back() = far_half;
  levels.push_back({beyond->seconds, curve[beyond->last].bytes});
}

}  // namespace

std::vector<CurveLevel> find_levels(std::vector<CurvePoint> curve, std::optional<int64_t> gpu_l2_bytes) {
  // A larger footprint is never faster, so a point above a later one was disturbed.
  for (size_t i = curve.size(); i-- > 1;) curve[i - 1].seconds = std::min(curve[i - 1].seconds, curve[i].seconds);
  std::vector<CurveLevel> levels;
  std::optional<Segment> previous;
  for (const Segment& segment : segments_of(curve)) {
    if (segment.last + 1 < curve.size() && !is_plateau(curve, segment)) continue;
    if (!previous || segment.seconds >= min_step * previous->seconds) {
      if (previous) place_edge(levels.back(), curve, *previous, segment);
      levels.push_back({segment.seconds, curve[(segment.first + segment.last) / 2].bytes});
    }
    previous = segment;
  }
  if (gpu_l2_bytes) add_far_half(levels, curve, *gpu_l2_bytes);
  return levels;
}

}  // namespace rigfit
