#pragma once

#include <functional>
#include <map>

#include "model/tuned.hpp"

namespace rigfit {

// Tells files and folders apart by their contents. The store remembers each large file's hash together with its size,
// inode and time of change, so a 40 GB model is read once after each change, not at every start.
class FileHashes {
 public:
  // Both functions may be empty. Reading a file throws Cancelled once `cancelled` says so.
  FileHashes(std::optional<std::string> store, std::function<void(const std::string&)> warn,
             std::function<bool()> cancelled)
      : store_(std::move(store)), warn_(std::move(warn)), cancelled_(std::move(cancelled)) {}

  // Fills in the size, hash and state of the file or folder at `dependency.path`. Throws InputError.
  void examine(Dependency& dependency);

  // How what lies at `path` differs from `then`, in words; empty when its contents are the same.
  std::string change(const Dependency& then, const std::string& path);

  // Whether the file system shows any sign of a write since `examine`.
  [[nodiscard]] static bool was_touched(const Dependency& file);

 private:
  struct Listing;

  [[nodiscard]] Listing list(const std::string& path) const;
  std::string hash_of(const Listing& listing);
  std::string hash_of_file(const std::string& path);
  [[nodiscard]] std::string read_and_hash(const std::string& path) const;
  std::string find_change(const Dependency& then, const std::string& path);

  std::optional<std::string> store_;
  std::function<void(const std::string&)> warn_;
  std::function<bool()> cancelled_;
  std::map<std::string, std::string> changes_;  // many results rest on the same files
};

}  // namespace rigfit
