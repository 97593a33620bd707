#pragma once

#include "search/space.hpp"
#include "search/surrogate.hpp"

// How the model sees a space: each parameter's rank, and for those that are sizes, which are no power of two, how many
// are not, and their product, which bounds resources.
namespace rigfit::tune {

std::vector<Surrogate::Axis> axes_of(const Space& space);

// One for each axis.
void append_coordinates(const Space& space, const Point& point, std::vector<float>& coordinates);

}  // namespace rigfit::tune
