#include "tune/energy.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "search/tuner.hpp"
#include "telemetry/monitor.hpp"

namespace rigfit::tune {

EnergyCounter::EnergyCounter(const Device& device, const WorkerSetup& worker,
                             std::function<void(const std::string&)> warn)
    : device_(device), warn_(std::move(warn)) {
  const Monitor monitor({device}, {.worker = worker, .watch_seconds = 1});
  if (monitor.was_cancelled()) throw Cancelled();
  const Monitor::Feed& feed = monitor.feeds().front();
  const Sensor counter =
      feed.failure.empty() ? feed.sensors.at(static_cast<size_t>(Sensed::energy)) : Sensor{.reason = feed.failure};
  if (counter.status != SensorStatus::ok) {
    throw Error(Failure::unsupported, formatted("this job needs the energy that {} uses, which cannot be read: {}",
                                                device.name, counter.reason));
  }
  refresh_seconds_ = counter.refresh_seconds;
}

void EnergyCounter::note_run(double seconds) {
  // Each end of a run is misplaced by up to one step, so ten steps keep the error within a tenth.
  constexpr double min_steps = 10;
  constexpr double unseen_refresh_seconds = 0.5;  // a quicker counter would have moved twice while it was watched
  const double needed = min_steps * refresh_seconds_.value_or(unseen_refresh_seconds);
  if (!warn_ || seconds >= needed) return;
  warn_(formatted("a trial took {}, but the energy counter {}, so the figures are coarse; make trials last {} or more",
                  show_quantity(seconds, "s"),
                  refresh_seconds_ ? "moves only every " + show_quantity(*refresh_seconds_, "s")
                                   : "was not seen to move twice in a second",
                  show_quantity(needed, "s")));
  warn_ = nullptr;
}

}  // namespace rigfit::tune
