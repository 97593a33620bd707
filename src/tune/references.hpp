#pragma once

#include <functional>
#include <map>
#include <string>

namespace rigfit::tune {

// What the baseline wrote, kept for later runs of the job and for other tasks. Each file is a line of JSON with a
// digest, then the bytes: against a damaged reference, every candidate would count as wrong.
class References {
 public:
  References(std::string folder, std::function<void(const std::string&)> warn)
      : folder_(std::move(folder)), warn_(std::move(warn)) {}

  const std::string* find(const std::string& name);  // null when it is missing or damaged
  void keep(const std::string& name, const std::string& contents);
  // Keeps it unless another run or task came first, and gives what is kept.
  std::string keep_first(const std::string& name, const std::string& contents);
  void forget(const std::string& name);

 private:
  [[nodiscard]] std::string path_of(const std::string& name) const { return folder_ + "/reference-" + name; }

  std::string folder_;
  std::function<void(const std::string&)> warn_;
  std::map<std::string, std::string> known_;
};

}  // namespace rigfit::tune
