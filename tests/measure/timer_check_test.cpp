#include "measure/timer_check.hpp"

#include <gtest/gtest.h>

namespace rigfit {
namespace {

TEST(TimerCheck, BelievesShortSamplesOnlyOnceALongOneHasAgreed) {
  TimerCheck timer(false);
  EXPECT_EQ(timer.judge(3e-6, 12e-6), 12e-6);
  EXPECT_EQ(timer.judge(4.9e-3, 5e-3), 4.9e-3);
  EXPECT_EQ(timer.judge(3e-6, 12e-6), 3e-6);
  EXPECT_EQ(timer.judge(5e-3, 20e-3), 5e-3);  // the host's thread was kept waiting
  EXPECT_EQ(timer.judge(9e-3, 5e-3), 5e-3);
  EXPECT_FALSE(timer.mostly_used_the_host());
}

TEST(TimerCheck, NeverBelievesOneThatStandsStillOrRunsSlow) {
  for (const double rate : {0.0, 1e-6, 1.0 / 52, 0.5, 0.7}) {
    TimerCheck timer(false);
    for (int doubling = 0; doubling < 16; ++doubling) {
      const double seconds = 1e-5 * (1 << doubling);
      EXPECT_EQ(timer.judge(rate * seconds, seconds), seconds) << rate;
    }
    EXPECT_TRUE(timer.mostly_used_the_host());
  }
}

TEST(TimerCheck, GivesUpOneThatStopsLater) {
  TimerCheck timer(false);
  timer.judge(5e-3, 5e-3);
  for (int sample = 0; sample < 10; ++sample) timer.judge(1e-9, 5e-3);
  EXPECT_EQ(timer.judge(1e-9, 5e-3), 5e-3);
}

}  // namespace
}  // namespace rigfit
