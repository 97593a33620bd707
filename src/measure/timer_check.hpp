#pragma once

#include <cstdint>
#include <optional>

namespace rigfit {

// Holds a device's timer against the host's clock. The host also counts the launch and the wake-up, so only a long
// sample can show that the timer is right; until one has, the host's clock is used.
class TimerCheck {
 public:
  explicit TimerCheck(bool is_the_hosts_clock) : is_the_hosts_clock_(is_the_hosts_clock) {}

  // The seconds to believe, of one sample that both have timed.
  double judge(std::optional<double> by_device, double by_host);
  [[nodiscard]] bool has_agreed() const { return has_agreed_ || is_the_hosts_clock_; }

  void start_counting() { by_host_ = by_device_ = 0; }
  [[nodiscard]] bool mostly_used_the_host() const { return by_host_ > by_device_; }

 private:
  [[nodiscard]] bool believes(double by_device, double by_host);

  bool is_the_hosts_clock_;
  bool has_agreed_ = false;
  int short_in_a_row_ = 0;
  int64_t by_host_ = 0;  // samples
  int64_t by_device_ = 0;
};

}  // namespace rigfit
