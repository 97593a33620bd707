#pragma once

#include "model/profile.hpp"

namespace rigfit {

// One profile for each machine, named by its fingerprint, so machines can share a home folder.
//
// Release 0.1 may share the store. It drops the fields that it does not know when it saves, and sets aside a file that
// names a back end that it does not know. So PATH holds only what it keeps, and the rest lies where it does not look:
// PATH.history, and PATH.BACKEND for each later back end. Each is a profile with its own host, and is outdated by that.
class ProfileStore {
 public:
  explicit ProfileStore(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::string path_for(const Host& host) const;

  // The saved figures that still hold for `host`; `notes` names those that a change has outdated.
  [[nodiscard]] std::optional<Profile> load(const Host& host) const;

  // Adds a run to what still holds; a flagged figure does not replace a clean one. A file that cannot be read is set
  // aside, with a line in `warnings`. Throws InputError rather than replace one from a newer release.
  void add(const Profile& run, Strings& warnings) const;

 private:
  std::string folder_;
};

// From the user's own store. A file that cannot be read gives none, and a warning.
std::vector<Measurement> saved_measurements(const Host& host, Strings& warnings);
std::vector<FigureHistory> saved_history(const std::optional<std::string>& folder, const Host& host);

// What has changed since `then`, if anything that matters to figures of this device and back end.
std::optional<std::string> change_since(const Host& then, const Host& now, const std::string& device, Backend backend);

}  // namespace rigfit
