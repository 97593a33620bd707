#include "search/axes.hpp"

#include <bit>
#include <cmath>

namespace rigfit::tune {
namespace {

// Fitting these to the observations found no better configurations in 100 trials, and took several times as long.
constexpr Surrogate::Axis rank_axis{.slope = 0.35F, .step = 0.05F};
constexpr Surrogate::Axis choice_axis{.slope = 0, .step = 0.25F};
constexpr Surrogate::Axis uneven_axis{.slope = 0.06F, .step = 0};
constexpr Surrogate::Axis uneven_count_axis{.slope = 0.15F, .step = 0.06F};
constexpr Surrogate::Axis product_axis{.slope = 0.4F, .step = 0};

}  // namespace

std::vector<Surrogate::Axis> axes_of(const Space& space) {
  std::vector<Surrogate::Axis> axes;
  for (const Parameter& parameter : space.parameters) {
    axes.push_back(parameter.domain.is_ordered() ? rank_axis : choice_axis);
    if (parameter.domain.size_bounds()) axes.push_back(uneven_axis);
  }
  axes.insert(axes.end(), {uneven_count_axis, product_axis});
  return axes;
}

void append_coordinates(const Space& space, const Point& point, std::vector<float>& coordinates) {
  double log_product = 0;
  double log_span = 0;
  float uneven_count = 0;
  for (size_t parameter = 0; parameter < point.size(); ++parameter) {
    const Domain& domain = space.parameters[parameter].domain;
    coordinates.push_back(domain.coordinate(point[parameter]));
    const auto bounds = domain.size_bounds();
    if (!bounds) continue;
    const bool exists = point[parameter] != absent;
    const int64_t size = exists ? domain.at(point[parameter]).integer() : bounds->first;
    log_span += std::log(static_cast<double>(bounds->second) / static_cast<double>(bounds->first));
    log_product += std::log(static_cast<double>(size) / static_cast<double>(bounds->first));
    uneven_count += coordinates.emplace_back(exists && !std::has_single_bit(static_cast<uint64_t>(size)) ? 1 : 0);
  }
  coordinates.push_back(uneven_count);
  coordinates.push_back(log_span > 0 ? static_cast<float>(log_product / log_span) : 0);
}

}  // namespace rigfit::tune
