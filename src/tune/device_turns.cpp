#include "tune/device_turns.hpp"

#include <thread>
#include <utility>

#include "base/cancelled.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "platform/native.hpp"
#include "platform/private_folders.hpp"
#include "platform/system.hpp"

namespace rigfit::tune {
namespace {

// A function that is being tuned may tune another, within its own turn.
thread_local bool is_within_turn = false;

// Each CPU has the slot of its number, so tasks that are pinned apart do not wait for each other.
int64_t slot_named(const std::string& name) { return max_cpus + *parse_integer(short_digest(name).substr(4), 16); }

}  // namespace

DeviceTurns::DeviceTurns(const std::vector<const Device*>& devices, const std::string& store_folder,
                         std::function<void(const std::string&)> warn, std::function<bool()> cancelled)
    : warn_(std::move(warn)), cancelled_(std::move(cancelled)) {
  Strings names;
  bool uses_cpu = false;
  for (const Device* device : devices) {
    add_once(names, device->name);
    uses_cpu = uses_cpu || !device->is_gpu();
    if (device->is_gpu()) slots_.push_back(slot_named(device->id));
  }
  names_ = join(names, " or ");
  if (uses_cpu) {
    for (const int cpu : allowed_cpus()) slots_.push_back(cpu);
  }
  const auto named = environment_variable(variable);
  if (named == "" || is_within_turn) return;
  try {
    locks_.emplace(named.value_or(SlotLocks::usual_path()));
  } catch (const Error&) {
    if (named) throw;
    if (store_folder.empty()) return;
    make_private_folders(store_folder);
    locks_.emplace(store_folder + "/.devices.lock");
  }
}

void DeviceTurns::take(const Strings& files) {
  if (!locks_) return;
  std::vector<int64_t> slots = slots_;
  for (const std::string& file : files) slots.push_back(slot_named(file));
  while (!locks_->try_lock(slots)) {
    if (cancelled_ && cancelled_()) throw Cancelled();
    if (warn_) std::exchange(warn_, nullptr)(formatted("another tuning is using {}, so the trials take turns", names_));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  is_held_ = true;
  is_within_turn = true;
}

void DeviceTurns::give_back() {
  if (!std::exchange(is_held_, false)) return;
  locks_->unlock();
  is_within_turn = false;
}

}  // namespace rigfit::tune
