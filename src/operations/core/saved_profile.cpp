#include "operations/core/saved_profile.hpp"

#include "store/profile_store.hpp"

namespace rigfit::operations {

Profile saved_profile(const Machine& machine, Session& session) {
  const auto folder = machine.store_folder();
  auto saved = folder ? ProfileStore(*folder).load(machine.host) : std::nullopt;
  if (!saved || saved->measurements.empty()) {
    if (saved) session.warn_all(saved->notes);  // they name what a change has outdated
    throw Error(Failure::absent, "no saved profile fits this hardware and its drivers");
  }
  saved->host = machine.host;  // with today's masks
  return std::move(*saved);
}

}  // namespace rigfit::operations
