#include "tune/crowding.hpp"

#include <algorithm>
#include <thread>

#include "base/cancelled.hpp"
#include "base/format.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "platform/processors.hpp"

namespace rigfit::tune {

bool Crowding::is_burst(double crowding) const {
  return crowding > (seen_.empty() ? 0 : estimate_median(seen_).median) + 0.25;
}

void Crowding::note(double crowding) {
  constexpr int runs_before_warning = 3;
  seen_.push_back(crowding);
  const auto crowded = std::count_if(seen_.begin(), seen_.end(), [](double share) { return share > 0; });
  if (has_warned_ || crowded < runs_before_warning || !warn_) return;
  has_warned_ = true;
  warn_(
      formatted("the machine is busy: other programs took {:.0f}% of the CPUs during a trial, so another "
                "configuration may be the fastest when it is idle",
                100 * crowding));
}

void wait_for_quiet(double max_seconds, const std::function<bool()>& cancelled) {
  for (const double give_up = now_seconds() + max_seconds; now_seconds() < give_up;) {
    const ForeignLoad load;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (cancelled && cancelled()) throw Cancelled();
    if (load.share_since_start() < 0.25) return;
  }
}

}  // namespace rigfit::tune
