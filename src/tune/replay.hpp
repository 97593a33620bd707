#pragma once

#include "search/tuner.hpp"

namespace rigfit::tune {

// A table of parameters and `time_ms`, or another tuner's results, standing in for a device.
// A row's time is seen only by running it.
class Replay final : public Runner {
 public:
  // `parameters` names the columns that are parameters; without it, the table must make that plain. `option` is what
  // the caller calls that, for messages. Throws InputError.
  explicit Replay(const std::string& path, const Strings& parameters = {}, const std::string& option = "'parameters'");

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const Strings& warnings() const { return warnings_; }  // what is left out
  Trial run(const Value& config, std::optional<double> best) override;

 private:
  void take_trials(const std::vector<Trial>& trials);

  Space space_;
  Strings warnings_;
  std::vector<std::optional<double>> seconds_;  // by row of the space
};

}  // namespace rigfit::tune
