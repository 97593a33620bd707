#pragma once

#include <span>
#include <string_view>

#include "base/text.hpp"

// The catalogue of figures: every name that a profile of this release may hold.
namespace rigfit {

enum class Better { more, less, neither };  // a size is neither

struct FigureInfo {
  std::string_view name;
  std::string_view unit;
  Better better;
  std::string_view benchmark;  // that measures it
};

std::span<const FigureInfo> all_figures();
const FigureInfo* find_figure(std::string_view name);  // null for an unknown one
const Strings& measurement_names();

// By the catalogue. A figure that is not in it under this unit, as another program may write, goes by its unit.
Better better_of(std::string_view name, std::string_view unit);

}  // namespace rigfit
