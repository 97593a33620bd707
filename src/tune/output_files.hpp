#pragma once

#include <functional>
#include <map>

#include "base/text.hpp"

namespace rigfit::tune {

// The files that a job's trials write. Each trial starts without them, so that leftovers cannot pass for its work. What
// an earlier trial wrote is removed. Anything else is the user's: it waits under a hidden name, and comes back after.
class OutputFiles {
 public:
  using Kept = std::map<std::string, std::string>;  // its own path -> where it waits

  OutputFiles(std::string job_folder, std::function<void(const std::string&)> warn)
      : job_folder_(std::move(job_folder)), warn_(std::move(warn)) {}

  void clear(const Strings& paths);
  [[nodiscard]] const Kept& kept() const { return kept_; }
  void finish_trial();  // a failure is only a warning, so that it can come in any case

 private:
  [[nodiscard]] Strings waiting_places(const std::string& path) const;
  [[nodiscard]] std::string put_aside(const std::string& path) const;

  std::string job_folder_;
  std::function<void(const std::string&)> warn_;
  Strings of_this_trial_;
  Kept kept_;
  std::map<std::string, std::string> written_;  // path -> the state in which a trial left it
  Strings warned_;
};

// In the place of whatever the trial wrote. The supervisor does this too, should rigfit be killed.
void put_back(const OutputFiles::Kept& kept);

}  // namespace rigfit::tune
