#pragma once

#include <functional>
#include <string>
#include <vector>

namespace rigfit::tune {

// Keeps other programs' use of the CPUs from deciding a tuning unnoticed.
class Crowding {
 public:
  explicit Crowding(std::function<void(const std::string&)> warn) : warn_(std::move(warn)) {}

  // Whether a run with this `Execution::crowding` met far more of it than the job's other runs did.
  [[nodiscard]] bool is_burst(double crowding) const;
  // Of a run that counts.
  void note(double crowding);

 private:
  std::function<void(const std::string&)> warn_;
  std::vector<double> seen_;
  bool has_warned_ = false;
};

// Returns once the CPUs have room, or after that long. Throws Cancelled.
void wait_for_quiet(double max_seconds, const std::function<bool()>& cancelled);

}  // namespace rigfit::tune
