#include "measure/timer_check.hpp"

namespace rigfit {
namespace {

constexpr double launch_seconds = 50e-6;    // what the host may count on top, when nothing disturbs it
constexpr double telling_seconds = 250e-6;  // five launches, so agreement is no accident
constexpr double long_seconds = 2e-3;       // no launch explains half of this
constexpr int max_short_in_a_row = 8;       // one says only that the host's thread was kept waiting

}  // namespace

double TimerCheck::judge(std::optional<double> by_device, double by_host) {
  const bool is_believed = by_device && believes(*by_device, by_host);
  ++(is_believed ? by_device_ : by_host_);
  return is_believed ? *by_device : by_host;
}

bool TimerCheck::believes(double by_device, double by_host) {
  const bool is_possible = by_device > 0 && by_device <= 1.02 * by_host + 1e-5;
  if (!is_possible || is_the_hosts_clock_) return is_possible;
  if (by_host >= telling_seconds && by_device >= 0.9 * by_host - launch_seconds) has_agreed_ = true;
  if (by_host >= long_seconds) short_in_a_row_ = by_device < 0.5 * by_host ? short_in_a_row_ + 1 : 0;
  if (short_in_a_row_ >= max_short_in_a_row) has_agreed_ = false;
  return has_agreed_;
}

}  // namespace rigfit
