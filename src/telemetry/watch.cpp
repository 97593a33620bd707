#include "telemetry/watch.hpp"

#include <algorithm>

#include "base/units.hpp"

namespace rigfit {

// The first reading is of the time before the benchmark. It only starts the rates and the counts of events.
Watch::Watch(Telemetry& telemetry) : telemetry_(telemetry) {
  take_reading();
  readings_.clear();
}

void Watch::sample() {
  if (now_seconds() >= next_sample_) take_reading();
}

void Watch::take_reading() {
  constexpr double min_gap_seconds = 0.05;
  constexpr double gap_per_cost = 20;
  const double started = now_seconds();
  readings_.push_back(telemetry_.read());
  next_sample_ = started + std::max(min_gap_seconds, gap_per_cost * (now_seconds() - started));
}

void Watch::annotate(Measurement& measurement) {
  if (readings_.empty()) take_reading();
  TelemetrySummary summary{.samples = std::ssize(readings_)};
  std::map<Sensed, double> counts;
  double reported = 0;
  double throttled = 0;
  for (const Reading& reading : readings_) {
    for (const auto& [what, value] : reading.values) {
      if (is_fixed(what) || what == Sensed::energy) continue;
      SensedRange& range = summary.readings.try_emplace(what, SensedRange{value, value, value}).first->second;
      range = {std::min(range.min, value), range.mean + (value - range.mean) / ++counts[what],
               std::max(range.max, value)};
    }
    if (!reading.throttle_reasons) continue;
    ++reported;
    if (!reading.throttle_reasons->empty()) ++throttled;
    for (const std::string& reason : *reading.throttle_reasons) add_once(summary.throttle_reasons, reason);
  }
  if (reported > 0) summary.throttled_share = throttled / reported;
  if (throttled > 0) add_once(measurement.flags, flag::throttled);
  if (reported > 0 || !summary.readings.empty()) measurement.telemetry = std::move(summary);
}

}  // namespace rigfit
