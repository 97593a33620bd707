#pragma once

#include <functional>
#include <map>

#include "base/text.hpp"

namespace rigfit::tune {

// The files that a job's trials write. Each trial starts without them, so that leftovers cannot pass for its work. What
// an earlier trial wrote is removed. Anything else is the user's: it waits as NAME.rigfit-kept, and comes back after.
class OutputFiles {
 public:
  using Kept = std::map<std::string, std::string>;  // its own path -> where it waits

  explicit OutputFiles(std::function<void(const std::string&)> warn) : warn_(std::move(warn)) {}

  void clear(const Strings& paths);
  [[nodiscard]] const Kept& kept() const { return kept_; }
  void finish_trial();  // a failure is only a warning, so that it can come in any case

 private:
  std::function<void(const std::string&)> warn_;
  Strings of_this_trial_;
  Kept kept_;
  std::map<std::string, std::string> written_;  // path -> the state in which a trial left it
  Strings warned_;
};

// In the place of whatever the trial wrote. The supervisor does this too, should rigfit be killed.
void put_back(const OutputFiles::Kept& kept);

}  // namespace rigfit::tune
