#include "measure/intervals.hpp"

#include "support/support.hpp"

namespace rigfit::test {
namespace {

Measurement rate(double value, const Strings& flags = {}) {
  return {.value = value, .unit = "B/s", .low = 0.999 * value, .high = 1.001 * value, .samples = 10, .flags = flags};
}

Measurement finished(Measurement figure, const std::vector<double>& earlier = {}) {
  finish_interval(figure, earlier);
  return figure;
}

TEST(Intervals, SpanTheRoundsAndNotOneMoment) {
  const Measurement figure = finished(merge_rounds({rate(100), rate(94), rate(103), rate(101), rate(108)}));
  EXPECT_EQ(figure.value, 101);
  EXPECT_LE(figure.low, 94);
  EXPECT_GE(figure.high, 108);
  EXPECT_EQ(figure.samples, 50);
  EXPECT_THAT(figure.flags, IsEmpty());
  EXPECT_THAT(finished(merge_rounds({rate(21), rate(36), rate(21)})).flags, ElementsAre(flag::noisy));
}

TEST(Intervals, LeaveOutDisturbedRoundsOrKeepTheirFlag) {
  const Measurement busy = rate(50, {flag::busy});
  const Measurement shared = rate(50, {flag::shared_core});
  const Measurement mended = merge_rounds({busy, rate(100), shared, rate(101), busy, rate(102)});
  EXPECT_EQ(mended.value, 101);
  EXPECT_FALSE(is_unsettled(mended));
  const Measurement spoiled = merge_rounds({busy, rate(40), rate(45), rate(30, {flag::busy}), rate(31, {flag::busy})});
  EXPECT_THAT(spoiled.flags, ElementsAre(flag::busy));
  EXPECT_TRUE(is_unsettled(spoiled));
}

TEST(Intervals, AreWidenedByEarlierRuns) {
  const Measurement figure = finished(rate(100), {92, 100, 108, 95, 106, 100});
  EXPECT_LT(figure.low, 93);
  EXPECT_GT(figure.high, 107);
  EXPECT_THAT(figure.flags, IsEmpty());
  EXPECT_THAT(finished(rate(36), {21, 36, 21, 36, 36, 21}).flags, ElementsAre(flag::noisy));
}

TEST(Intervals, StayNarrowAfterARealChange) {
  for (const std::vector<double>& earlier : {std::vector<double>{100, 101, 99, 100}, {100, 101, 99, 100, 50}}) {
    const Measurement figure = finished(rate(50), earlier);
    EXPECT_LT(figure.high, 55);
    EXPECT_THAT(figure.flags, IsEmpty());
  }
}

TEST(UsualPeak, TellsCoresThatAreAlwaysSharedFromThoseThatAreSoNow) {
  Measurement now = rate(100);
  hold_against_usual_peak(now, {200, 198, 201});
  EXPECT_THAT(now.flags, ElementsAre(flag::shared_core));
  hold_against_usual_peak(now, {100, 99});
  EXPECT_THAT(now.flags, ElementsAre(flag::shared_core));
  hold_against_usual_peak(now, {100, 99, 101});
  EXPECT_THAT(now.flags, IsEmpty());
}

}  // namespace
}  // namespace rigfit::test
