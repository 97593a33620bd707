#include "model/telemetry.hpp"

#include "base/fields.hpp"

namespace rigfit {

bool is_fixed(Sensed what) {
  switch (what) {
    case Sensed::slowdown_temperature:
    case Sensed::shutdown_temperature:
    case Sensed::default_power_limit:
    case Sensed::max_power_limit:
    case Sensed::base_clock:
    case Sensed::default_clock:
    case Sensed::boost_clock:
    case Sensed::max_pcie_generation:
    case Sensed::max_pcie_lanes: return true;
    default: return false;
  }
}

void describe(Fields& fields, Sensor& sensor) {
  fields.required("name", sensor.name);
  fields.required("status", sensor.status);
  fields.optional("source", sensor.source);
  fields.optional("reason", sensor.reason);
  fields.optional("value", sensor.value);
  fields.optional("refresh_seconds", sensor.refresh_seconds);
}

void describe(Fields& fields, Reading& reading) {
  fields.defaulted("values", reading.values);
  fields.optional("throttle_reasons", reading.throttle_reasons);
}

void describe(Fields& fields, SensedRange& range) {
  fields.required("min", range.min);
  fields.required("mean", range.mean);
  fields.required("max", range.max);
}

void describe(Fields& fields, TelemetrySummary& summary) {
  fields.keep_unknown_in(summary.unknown);
  fields.defaulted("looks", summary.samples).about("The number of samples");
  fields.optional("readings", summary.readings);
  fields.optional("throttled_share", summary.throttled_share);
  fields.optional("throttle_reasons", summary.throttle_reasons);
}

}  // namespace rigfit
