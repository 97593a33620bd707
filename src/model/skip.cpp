#include "model/skip.hpp"

#include <utility>

#include "base/text.hpp"

namespace rigfit {

bool is_fault(SkipCause cause) {
  switch (cause) {
    case SkipCause::unsupported:
    case SkipCause::absent:
    case SkipCause::not_observed:
    case SkipCause::out_of_memory:
    case SkipCause::out_of_time:
    case SkipCause::above_ceiling: return false;
    case SkipCause::wrong_result:
    case SkipCause::did_not_open:
    case SkipCause::crashed:
    case SkipCause::timeout:
    case SkipCause::failed: break;
  }
  return true;
}

SkipCause cause_of(const Error& error) {
  if (dynamic_cast<const NotObserved*>(&error) != nullptr) return SkipCause::not_observed;
  switch (error.failure()) {
    case Failure::absent: return SkipCause::absent;
    case Failure::unsupported: return SkipCause::unsupported;
    case Failure::out_of_memory: return SkipCause::out_of_memory;
    case Failure::wrong_result: return SkipCause::wrong_result;
    case Failure::bad_input:
    case Failure::machine: break;
  }
  return SkipCause::failed;
}

SkipCause cause_in_released_wording(std::string_view reason) {
  using enum SkipCause;
  static constexpr auto patterns = std::to_array<std::pair<const char*, SkipCause>>({
      {"wrong result: *", wrong_result},
      {"cannot open the device: *", did_not_open},
      {"crashed*", crashed},
      {"the worker's answer*", crashed},
      {"timed out*", timeout},
      {"failed to*", failed},
      {"NVRTC failed to*", failed},
      {"the compiler failed to*", failed},
      {"cannot start a thread*", failed},
      {"* no longer lists the device*", failed},
      {"above its ceiling: *", above_ceiling},
      {"does not fit the time*", out_of_time},
      {"does not fit the memory*", out_of_memory},
      {"out of memory*", out_of_memory},
      {"out of host memory", out_of_memory},
      {"too little free memory*", out_of_memory},
      {"only * of memory may be used", out_of_memory},
      {"*not observed: *", not_observed},
      {"neither advertised nor observed", not_observed},
      {"* was not found", absent},
  });
  for (const auto& [pattern, cause] : patterns) {
    if (glob_match(pattern, reason)) return cause;
  }
  return unsupported;
}

}  // namespace rigfit
