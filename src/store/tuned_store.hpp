#pragma once

#include <functional>

#include "model/tuned.hpp"

namespace rigfit {

// One file for each result, so that writers never meet and a new result replaces the old one atomically.
class TunedStore {
 public:
  // A damaged file that it would have replaced is set aside, and named to `warn`.
  explicit TunedStore(std::string folder, std::function<void(const std::string&)> warn = {})
      : folder_(std::move(folder)), warn_(std::move(warn)) {}

  // Both throw InputError rather than replace a file from a newer release.
  void quarantine_if_damaged(const TunedResult& result) const;
  void put(const TunedResult& result) const;  // also removes its predecessors

  void remove(const TunedResult& result) const;
  [[nodiscard]] std::string path_of(const TunedResult& result) const;

  // Of one app, or of all when `app` is empty; the newest first. A damaged file is named in `warnings` and left alone.
  // Throws Failure::machine when a folder or file is there but cannot be read.
  [[nodiscard]] std::vector<TunedResult> list(const std::string& app, Strings& warnings) const;

  // The stored results of the same job on the same contents, which a run that gives `result` tries anew.
  [[nodiscard]] std::vector<TunedResult> predecessors(const TunedResult& result) const;

 private:
  [[nodiscard]] std::string app_folder(const std::string& app) const;
  [[nodiscard]] std::vector<TunedResult> with_key_of(const TunedResult& result) const;

  std::string folder_;
  std::function<void(const std::string&)> warn_;
};

}  // namespace rigfit
