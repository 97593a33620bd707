#pragma once

#include "model/tuning.hpp"
#include "platform/files.hpp"
#include "platform/locks.hpp"

namespace rigfit::tune {

// Throws InputError unless it has a value or a failure.
Trial finished_trial(const Value& record);

// Finished runs, a line of JSON each, on disk before the next one starts. A damaged line costs only its own run.
class Journal {
 public:
  // Throws when another process has it open.
  Journal(const std::string& folder, bool fresh, Strings& warnings);

  [[nodiscard]] const Trial* find(const std::string& key) const;
  [[nodiscard]] const std::vector<std::pair<std::string, Trial>>& entries() const { return entries_; }
  void add(const std::string& key, const Trial& trial);

  // Removes every entry.
  void start_afresh();

 private:
  void recover(const std::string& path, Strings& warnings);

  std::string path_;
  FileLock lock_;
  std::vector<std::pair<std::string, Trial>> entries_;
  std::map<std::string, size_t> positions_;
};

}  // namespace rigfit::tune
