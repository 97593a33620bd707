#pragma once

#include <functional>

#include "model/host.hpp"
#include "platform/locks.hpp"

namespace rigfit::tune {

// Lets the tunings of one machine take turns, trial by trial, whatever their users and stores. RIGFIT_DEVICE_LOCK names
// the file that they meet in; set to nothing, it turns this off.
class DeviceTurns {
 public:
  static constexpr const char* variable = "RIGFIT_DEVICE_LOCK";

  // `store_folder` serves where the machine has no file for all users. Both functions may be empty.
  DeviceTurns(const std::vector<const Device*>& devices, const std::string& store_folder,
              std::function<void(const std::string&)> warn, std::function<bool()> cancelled);

  // Waits until no other trial uses these devices or writes these `files`. Throws Cancelled.
  void take(const Strings& files = {});
  void give_back();

 private:
  std::optional<SlotLocks> locks_;
  std::vector<int64_t> slots_;
  std::string names_;
  std::function<void(const std::string&)> warn_;
  std::function<bool()> cancelled_;
  bool is_held_ = false;
};

}  // namespace rigfit::tune
