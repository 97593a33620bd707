#pragma once

#include <functional>

#include "fleet/samples.hpp"

namespace rigfit {

// Reads the files side by side, and holds only a few at a time. One that cannot be read is listed under `skipped`.
FleetSurvey survey_profiles(const Strings& files, const std::function<Profile(size_t position)>& load, double threshold,
                            const std::function<bool()>& cancelled = {});

// A device is an outlier when a benchmark failed on it, or when one figure, or the mean of its rates, is slower than
// its group's by more than `threshold` and than the group's own scatter explains.
FleetSurvey survey(const FleetSamples& fleet, const Strings& files, double threshold);

}  // namespace rigfit
