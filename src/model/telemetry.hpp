#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "base/value.hpp"

namespace rigfit {

class Fields;

// What a sensor tells. Each name carries its unit; `fan_share` and `utilisation` run from 0 to 1.
enum class Sensed {
  temperature,
  slowdown_temperature,
  shutdown_temperature,
  power,
  power_limit,
  default_power_limit,
  max_power_limit,
  energy,
  clock,
  base_clock,
  default_clock,
  boost_clock,
  memory_clock,
  fan_share,
  fan_rpm,
  utilisation,
  pcie_generation,
  max_pcie_generation,
  pcie_lanes,
  max_pcie_lanes,
  throttle_reasons
};
constexpr auto enum_names(Sensed /*tag*/) {
  return std::array{"temperature_celsius",
                    "slowdown_celsius",
                    "shutdown_celsius",
                    "power_watts",
                    "power_limit_watts",
                    "default_power_limit_watts",
                    "max_power_limit_watts",
                    "energy_joules",
                    "clock_hz",
                    "base_clock_hz",
                    "default_clock_hz",
                    "boost_clock_hz",
                    "memory_clock_hz",
                    "fan_share",
                    "fan_rpm",
                    "utilisation",
                    "pcie_generation",
                    "max_pcie_generation",
                    "pcie_lanes",
                    "max_pcie_lanes",
                    "throttle_reasons"};
}

// A property of the hardware, which is read once.
bool is_fixed(Sensed what);

enum class SensorStatus { ok, absent, not_permitted };
constexpr auto enum_names(SensorStatus /*tag*/) { return std::array{"ok", "absent", "not_permitted"}; }

struct Sensor {
  std::string name;  // of a Sensed; as text, since a later release may know more
  SensorStatus status = SensorStatus::absent;
  std::string source;
  std::string reason;           // unless it is ok
  std::optional<double> value;  // when it was listed
  // The median time between changes of its value, so an upper bound on its period. Empty if it held still.
  std::optional<double> refresh_seconds;
};

// One sample of a device's sensors.
struct Reading {
  std::map<Sensed, double> values;
  std::optional<Strings> throttle_reasons;  // an empty list: not throttled
};

struct SensedRange {
  double min = 0;
  double mean = 0;
  double max = 0;
};

// The samples taken while a figure was measured. Fixed values are in the profile's `sensors`.
struct TelemetrySummary {
  int64_t samples = 0;
  std::map<Sensed, SensedRange> readings;
  std::optional<double> throttled_share;  // of the samples that could tell
  Strings throttle_reasons;
  Value unknown;  // the readings that only a later release knows
};

void describe(Fields& fields, Sensor& sensor);
void describe(Fields& fields, Reading& reading);
void describe(Fields& fields, SensedRange& range);
void describe(Fields& fields, TelemetrySummary& summary);

}  // namespace rigfit
