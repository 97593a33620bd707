#include "tune/output_files.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/format.hpp"
#include "platform/files.hpp"
#include "platform/temporary_folders.hpp"

namespace rigfit::tune {
namespace {

constexpr const char* suffix = "rigfit-kept";

std::string state_of(const std::string& path) {
  const auto status = file_status(path);
  return status ? formatted("{} {} {}", status->inode, status->bytes, status->changed_ns) : "";
}

bool is_device_or_pipe(const std::string& path) {
  const auto status = file_status(path);
  return status && !status->is_regular && !status->is_folder;
}

}  // namespace

void OutputFiles::clear(const Strings& paths) {
  for (const std::string& path : paths) {
    if (has(of_this_trial_, path) || is_device_or_pipe(path)) continue;
    // The machine went down during a trial. A file in its place may be that trial's, or newer work of the user's.
    if (const std::string waiting = path + "." + suffix; entry_exists(waiting)) {
      if (!entry_exists(path)) {
        rename_entry(waiting, path);
      } else if (warn_ && !has(warned_, path)) {
        warn_(formatted("{} is what {} held before a tuning that was cut short", waiting, warned_.emplace_back(path)));
      }
    }
    if (const auto known = written_.find(path); known != written_.end() && known->second == state_of(path))
      remove_tree(path);
    if (entry_exists(path)) kept_[path] = set_aside(path, suffix);
    of_this_trial_.push_back(path);
  }
}

void OutputFiles::finish_trial() {
  try {
    const Kept kept = std::exchange(kept_, {});
    for (const std::string& path : std::exchange(of_this_trial_, {})) {
      written_.erase(path);
      if (!kept.contains(path) && path_exists(path)) written_[path] = state_of(path);
    }
    put_back(kept);
  } catch (const Error& error) {
    if (warn_) warn_(error.what());
  }
}

void put_back(const OutputFiles::Kept& kept) {
  for (const auto& [path, waiting] : kept) {
    if (!entry_exists(waiting)) continue;
    if (is_folder(path) || is_folder(waiting)) remove_tree(path);  // a file is replaced by the renaming itself
    rename_entry(waiting, path);
  }
}

}  // namespace rigfit::tune
