#pragma once

#include <unordered_map>

#include "model/comparison.hpp"

namespace rigfit {

// What a survey needs of many profiles, in a few bytes for each figure.
struct FleetSamples {
  struct Member {
    size_t file = 0;
    size_t group = 0;
    std::string hostname;
    std::string device;
    std::string driver;
    std::optional<double> pcie_lanes;
    std::optional<double> pcie_generation;
    std::optional<double> power_limit;
    std::optional<Strings> throttle_reasons;  // set when it was throttled
    bool was_busy = false;
    std::vector<Skip> faults;
  };

  struct Sample {
    uint32_t member = 0;
    float error = 0;  // its own interval's half-width, as a share
    double value = 0;
  };

  // One figure of one group, by one method.
  struct Series {
    size_t group = 0;
    Subject subject;
    std::string unit;
    std::string method;
    int direction = 1;
    std::vector<Sample> samples;
  };

  void add(size_t file, const Profile& profile);

  std::vector<Device> groups;  // one device of each
  std::vector<Member> members;
  std::vector<Series> series;

 private:
  size_t add_member(size_t file, const Profile& profile, const Device& device, Backend backend);

  std::unordered_map<std::string, size_t> group_positions_;
  std::unordered_map<std::string, size_t> series_positions_;
};

}  // namespace rigfit
