#pragma once

#include "model/profile.hpp"
#include "telemetry/telemetry.hpp"

namespace rigfit {

// Gathers readings while one benchmark runs. Make one just before each.
class Watch {
 public:
  explicit Watch(Telemetry& telemetry);

  // For between timed runs. Reads at most every 50 ms, and for at most a twentieth of the time; else returns at once.
  void sample();

  // Stores a summary of the samples so far, and flags the figure if any was throttled. Samples now if none was taken.
  void annotate(Measurement& measurement);

 private:
  void take_reading();

  Telemetry& telemetry_;
  double next_sample_ = 0;
  std::vector<Reading> readings_;
};

}  // namespace rigfit
