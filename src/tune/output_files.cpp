#include "tune/output_files.hpp"

#include <utility>

#include "base/digest.hpp"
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

// A trial may begin with `rm -f NAME*` or `rm -rf build`. So the name is hidden, and the job's own folder comes first.
Strings OutputFiles::waiting_places(const std::string& path) const {
  const std::string name = file_name_of(path);
  Strings places = {formatted("{}/.{}.{}", parent_of(path), name, suffix)};
  if (parent_of(path) != job_folder_)
    places.insert(places.begin(), formatted("{}/.{}-{:.8}.{}", job_folder_, name, short_digest(path), suffix));
  return places;
}

std::string OutputFiles::put_aside(const std::string& path) const {
  const auto move_to = [&](const std::string& place) {
    std::string waiting = place;
    for (int number = 2; entry_exists(waiting); ++number) waiting = formatted("{}.{}", place, number);
    rename_entry(path, waiting);
    return waiting;
  };
  const Strings places = waiting_places(path);
  try {
    return move_to(places.front());
  } catch (const Error&) {
    return move_to(places.back());  // it lies on another file system, or the job's folder is read-only
  }
}

void OutputFiles::clear(const Strings& paths) {
  for (const std::string& path : paths) {
    if (has(of_this_trial_, path) || is_device_or_pipe(path)) continue;
    // The machine went down during a trial. A file in its place may be that trial's, or newer work of the user's.
    for (const std::string& waiting : waiting_places(path)) {
      if (!entry_exists(waiting)) continue;
      if (!entry_exists(path)) {
        put_back({{path, waiting}});
      } else if (warn_ && !has(warned_, path)) {
        warn_(formatted("{} is what {} held before a tuning that was cut short", waiting, warned_.emplace_back(path)));
      }
    }
    if (const auto known = written_.find(path); known != written_.end() && known->second == state_of(path))
      remove_tree(path);
    if (entry_exists(path)) kept_[path] = put_aside(path);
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
    for (const auto& [path, waiting] : kept) {
      if (warn_ && !entry_exists(waiting)) warn_(formatted("a trial removed {}, where {} was kept", waiting, path));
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
    make_folders(parent_of(path));
    rename_entry(waiting, path);
  }
}

}  // namespace rigfit::tune
