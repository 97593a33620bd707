#pragma once

#include <array>
#include <string>

#include "base/error.hpp"

namespace rigfit {

// Why a figure is missing. Programs decide by this; the reason beside it is for people.
enum class SkipCause {
  unsupported,   // the device or its API lacks the feature
  absent,        // a library or compiler is not installed
  not_observed,  // the experiment ran, and the property did not show
  out_of_memory,
  out_of_time,    // the budget did not allow it
  above_ceiling,  // it read more than the hardware can do
  // The rest are faults.
  wrong_result,
  did_not_open,
  crashed,
  timeout,
  failed,  // a call to the driver, a compiler or the OS
};

constexpr auto enum_names(SkipCause /*tag*/) {
  return std::array{"unsupported",  "absent",       "not_observed", "out_of_memory", "out_of_time", "above_ceiling",
                    "wrong_result", "did_not_open", "crashed",      "timeout",       "failed"};
}

// The device or its driver failed, as opposed to lacking a feature, memory or time.
bool is_fault(SkipCause cause);

// An experiment that ran well, but does not show what it looked for.
class NotObserved : public Error {
 public:
  explicit NotObserved(const std::string& seen) : Error(Failure::unsupported, "not observed: " + seen) {}
};

SkipCause cause_of(const Error& error);

// For a row that release 0.1 wrote or rewrote, which has only its reason. No other code looks at a reason's words.
SkipCause cause_in_released_wording(std::string_view reason);

}  // namespace rigfit
