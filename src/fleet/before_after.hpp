#pragma once

#include "model/comparison.hpp"

namespace rigfit {

// A figure has regressed when it is worse by more than `threshold`, the two intervals do not meet, and
// neither side has a flag.
Comparison compare_profiles(const Profile& before, const Profile& after, double threshold);

}  // namespace rigfit
