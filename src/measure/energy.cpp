#include "measure/energy.hpp"

#include "base/error.hpp"

namespace rigfit {

std::vector<double> joules_per_unit(Telemetry& telemetry, const TimedRun& run, int64_t work, double window_seconds) {
  constexpr int windows = 6;              // the fewest whose range is a 95% interval of the median
  constexpr double patience_seconds = 2;  // NVML's counter ticks about ten times a second
  const auto joules = [&] {
    if (const auto reading = telemetry.energy_joules()) return *reading;
    throw Error(Failure::unsupported, telemetry.why_no_energy());
  };
  std::vector<double> samples;
  double at_start = joules();
  for (int window = 0; window <= windows; ++window) {
    int64_t done = 0;
    const double end = now_seconds() + window_seconds;
    for (; now_seconds() < end; done += work) run(work);
    const double before_tick = joules();
    double at_end = before_tick;
    while (at_end == before_tick) {
      if (now_seconds() > end + patience_seconds)
        throw Error(Failure::unsupported, "the energy counter does not advance");
      run(work);
      done += work;
      at_end = joules();
    }
    if (window > 0) samples.push_back((at_end - at_start) / static_cast<double>(done));  // the first warms up
    at_start = at_end;
  }
  return samples;
}

}  // namespace rigfit
