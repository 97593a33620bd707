#include "measure/ray_scene.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/random.hpp"

namespace rigfit {
namespace {

constexpr double min_margin = 1e-5;  // many times the error of fp32 at this scale

using Vector = std::array<double, 3>;

Vector between(const Point3& from, const Point3& to) {
  return {double{to[0]} - from[0], double{to[1]} - from[1], double{to[2]} - from[2]};
}
Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

struct Crossing {
  double distance;
  double margin;  // positive for a hit, and near zero at an edge
};

// The three signed volumes are the barycentric coordinates times their sum.
Crossing cross_triangle(const Ray& ray, const Point3* points) {
  const Vector direction = between({}, ray.direction);
  const Vector a = between(ray.origin, points[0]);
  const Vector b = between(ray.origin, points[1]);
  const Vector c = between(ray.origin, points[2]);
  const double u = dot(direction, cross(b, c));
  const double v = dot(direction, cross(c, a));
  const double w = dot(direction, cross(a, b));
  return {dot(a, cross(b, c)) / (u + v + w), u + v + w > 0 ? std::min({u, v, w}) : -std::max({u, v, w})};
}

Crossing cross_box(const Ray& ray, const Point3* points) {
  const Vector low = between(ray.origin, points[0]);
  const Vector high = between(ray.origin, points[1]);
  double entry = 0;
  double exit = ray_reach;
  for (size_t axis = 0; axis < 3; ++axis) {
    const double to_low = low[axis] / ray.direction[axis];
    const double to_high = high[axis] / ray.direction[axis];
    entry = std::max(entry, std::min(to_low, to_high));
    exit = std::min(exit, std::max(to_low, to_high));
  }
  return {entry, exit - entry};
}

std::optional<Hits> undoubted_nearest(const Ray& ray, Primitive primitive, const std::vector<Point3>& points) {
  const auto step = static_cast<size_t>(points_of(primitive));
  Hits nearest;
  double second = 2 * ray_reach;
  bool grazes = false;
  for (size_t i = 0; i < points.size(); i += step) {
    const auto [distance, margin] =
        primitive == Primitive::box ? cross_box(ray, &points[i]) : cross_triangle(ray, &points[i]);
    if (margin < -min_margin) continue;
    second = std::min(second, std::max<double>(distance, nearest.last_distance));
    if (distance >= nearest.last_distance) continue;
    nearest = {static_cast<uint32_t>(i / step + 1), static_cast<float>(distance)};
    grazes = margin < min_margin;
  }
  if (grazes || second - nearest.last_distance < 2 * ray_tolerance) return std::nullopt;
  return nearest;
}

}  // namespace

std::vector<Point3> seeded_primitives(Primitive primitive, int64_t count) {
  Random random(1);
  const auto near = [&](Point3 point, double low, double high) {
    for (float& coordinate : point) coordinate += static_cast<float>(random.between(low, high));
    return point;
  };
  std::vector<Point3> points;
  for (int64_t i = 0; i < count; ++i) {
    const Point3 centre = near({}, 0, 1);
    if (primitive == Primitive::box) {
      points.insert(points.end(), {near(centre, -0.015, -0.005), near(centre, 0.005, 0.015)});
    } else {
      for (int corner = 0; corner < 3; ++corner) points.push_back(near(centre, -0.04, 0.04));
    }
  }
  return points;
}

KnownRays seeded_rays(Primitive primitive, const std::vector<Point3>& points, int64_t count) {
  Random random(2);
  const auto draw = [&] { return static_cast<float>(random.between(0, 1)); };
  KnownRays known;
  while (std::ssize(known.rays) < count) {
    const Point3 origin = {draw(), draw(), -0.1F};
    const Ray ray{origin, {draw() - origin[0], draw() - origin[1], 1.2F}};
    if (const auto nearest = undoubted_nearest(ray, primitive, points)) {
      known.rays.push_back(ray);
      known.nearest.push_back(*nearest);
    }
  }
  return known;
}

}  // namespace rigfit
