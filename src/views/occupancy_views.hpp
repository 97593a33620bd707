#pragma once

#include "hardware/architecture.hpp"
#include "hardware/occupancy.hpp"

namespace rigfit {

// For a block that can be launched.

std::string occupancy_summary(const Architecture& row, const BlockNeeds& needs);

}  // namespace rigfit
