#include "tune/printed_number.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/format.hpp"
#include "tune/last_match.hpp"
#include "tune/printed_unit.hpp"

namespace rigfit::tune {
namespace {

using ::testing::HasSubstr;

std::string reading_of(const std::string& pattern, const std::string& text) {
  try {
    const auto [value, unit] = read_printed_number(text, Pattern(pattern).find_last(text).value());
    return formatted("{:.10g}|{}", value, unit);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(PrintedNumber, IsReadWholeHoweverMuchOfItThePatternTakes) {
  const std::vector<std::array<const char*, 3>> cases = {{R"(avg: ([0-9.]+))", "avg: 950 us", "950|us"},
                                                         {R"(avg: ([0-9.]+ \w+))", "avg: 1.20 ms", "1.2|ms"},
                                                         {R"(avg: ([0-9.]+) \((\w+)\))", "avg: 1.20 (ms)", "1.2|ms"},
                                                         {R"(([0-9.]+ \w+))", "read 3.5 GB/s", "3.5|GB/s"},
                                                         {R"(IOPS=([0-9.]+))", "IOPS=12.3k, BW", "12.3|k"},
                                                         {R"(([0-9.]+) s\b)", "took 1.5e-05 s", "1.5e-05|s"},
                                                         {R"(took ([0-9.]+))", "took 1.5e-05 s", "1.5e-05|s"},
                                                         {R"((\d+) ms)", "in 57.04 ms", "57.04|ms"},
                                                         {R"(in (\d+))", "in 57.04 ms", "57.04|ms"},
                                                         {R"(([0-9.]+) dB)", "gain -3.5 dB", "-3.5|dB"},
                                                         {R"(([0-9.]+) ms)", "10-20 ms", "20|ms"},
                                                         {R"(v=([0-9.]+))", "v=12.5. Done", "12.5|"},
                                                         {R"(v=(\S+))", "v=+.5", "0.5|"},
                                                         {R"(v=(\d+))", "v=40 m=3", "40|"},
                                                         {R"(v=(\d+))", "v=40,threads=3", "40|"},
                                                         {R"(([0-9.,]+) tok)", "57,04 tok", "57.04|tok"},
                                                         {R"(([0-9.,]+) ops)", "1,234,567.5 ops", "1234567.5|ops"},
                                                         {R"(([0-9.,]+) ops)", "1.234.567,5 ops", "1234567.5|ops"},
                                                         {R"(([0-9.,]+) ops)", "12,34,567 ops", "1234567|ops"},
                                                         {R"((\d+) ops)", "1'234'567 ops", "1234567|ops"},
                                                         {R"((\d+) ops)", "1\u202f234\u202f567 ops", "1234567|ops"},
                                                         {R"(rate (\d+))", "rate 1\u00a0234 ops", "1234|ops"},
                                                         {R"(([0-9.]+)$)", "copy,4,90", "90|"},
                                                         {R"(([0-9.]+)$)", "4,90.5", "90.5|"},
                                                         {R"(,(\d+)$)", "4,90", "90|"}};
  for (const auto& [pattern, text, expected] : cases)
    EXPECT_EQ(reading_of(pattern, text), expected) << pattern << " in " << text;
}

TEST(PrintedNumber, FindsItsUnitBeyondAnUncertaintyBracketsOrColours) {
  for (const char* text : {"t=1.2 \u00b1 0.1 ms", "t=1.2+/-1e-2ms", "t=1.2 +- 3% ms", "t=1.2 [ms]", "t=1.2 (ms)",
                           "t=1.2\u00a0ms", "t=1.2\x1b[0m \x1b[1;32mms", "t=1.2 ms \u00b1 30 us", "t=1.2 ms 950 us"})
    EXPECT_EQ(reading_of("t=([0-9.]+)", text), "1.2|ms") << text;
  EXPECT_EQ(reading_of("t=(.*)", "t=1.2 \u00b1 0.1 ms"), "1.2|ms");
  EXPECT_EQ(reading_of("t=([0-9.]+)", "t=1.2 (min) 1.4 (max)"), "1.2|");
  EXPECT_FALSE(is_known_unit("Min"));
  EXPECT_EQ(reading_of("([0-9.]+) ms", "threads 8:12.53 ms"), "12.53|ms");
  EXPECT_EQ(reading_of("([0-9.]+)s", "real 0m2.5s"), "2.5|s");
  EXPECT_EQ(reading_of("([0-9.]+)elapsed", "0:02.50elapsed"), "2.5|elapsed");
  EXPECT_EQ(reading_of("t=([0-9.]+)", "t=2 min 50 items"), "2|min");
  EXPECT_EQ(reading_of("([0-9.]+) ms", "run1:25.5 ms"), "25.5|ms");
}

TEST(PrintedNumber, ATimeInSeveralPartsIsRefused) {
  EXPECT_THAT(reading_of("t=([0-9.]+)", "t=1:02.50"), HasSubstr("only a part of '1:02.50'"));
  EXPECT_THAT(reading_of("([0-9.]+)elapsed", "0.1user 1:02.50elapsed"), HasSubstr("only a part of '1:02.50'"));
  for (const char* text : {"real 1m2.5s", "1 min 50 s"})
    EXPECT_THAT(reading_of("([0-9.]+) ?s", text), HasSubstr("goes on after")) << text;
  for (const char* text : {"t=1 min 50 s", "t=1m 50s", "t=2 hours 5 minutes"})
    EXPECT_THAT(reading_of("t=([0-9.]+)", text), HasSubstr("goes on after")) << text;
}

TEST(PrintedNumber, WhatIsAmbiguousIsRefusedByName) {
  EXPECT_THAT(reading_of("([0-9.]+) tokens", "eval: 57,04 tokens"), HasSubstr("only a part of '57,04'"));
  EXPECT_THAT(reading_of("rate ([0-9.]+)", "rate 1,234.5"), HasSubstr("only a part of '1,234.5'"));
  EXPECT_THAT(reading_of("([0-9.]+) ops", "1,234 ops"), HasSubstr("only a part of '1,234'"));
  EXPECT_THAT(reading_of("([0-9.,]+) ops", "1,234 ops"), HasSubstr("thousands or decimals"));
  EXPECT_THAT(reading_of(R"(took (\d+))", "took 1m30s"), HasSubstr("1m30s"));
  for (const char* text : {"v=nan", "v=inf", "v=1.2.3", "v=0x10", "v=-", "v=1e999"})
    EXPECT_THAT(reading_of(R"(v=(\S+))", text), HasSubstr("not a finite number")) << text;
}

TEST(PrintedUnit, OnlyUnitsOfOneKindConvert) {
  EXPECT_DOUBLE_EQ(convert_unit(950, "\u00b5s", "msec").value(), 0.95);
  EXPECT_DOUBLE_EQ(convert_unit(1.2, "Seconds", "Milliseconds").value(), 1200);
  EXPECT_DOUBLE_EQ(convert_unit(2, "GiB/s", "MiB/s").value(), 2048);
  EXPECT_DOUBLE_EQ(convert_unit(1.5, "ms/op", "us/op").value(), 1500);
  EXPECT_DOUBLE_EQ(convert_unit(1.2, "k", "").value(), 1200);
  EXPECT_DOUBLE_EQ(convert_unit(1.2, "TFLOPS", "GFLOPS").value(), 1200);
  EXPECT_DOUBLE_EQ(convert_unit(4, "s/it", "it/s").value(), 0.25);
  for (const auto& [from, to] : {std::pair{"ms", "MB"}, {"ms", ""}, {"m", ""}, {"item", "items"}, {"MB/s", "MB"}})
    EXPECT_FALSE(convert_unit(1, from, to)) << from << " to " << to;
}

TEST(LastMatch, IsFoundWhereverTheBlocksOfALongOutputEnd) {
  for (const size_t block : {size_t{1}, size_t{4093}, size_t{1} << 20}) {
    for (size_t before = (1 << 18) - 12; before < (1 << 18); before += 4) {
      const std::string text =
          "v=1\n" + std::string(before - 5, '.') + "\nfinal v=12345 ms\n" + std::string(600'000, '\n');
      LastMatch last(R"(v=(\d+))");
      for (size_t at = 0; at < text.size(); at += block) last.add(std::string_view(text).substr(at, block));
      EXPECT_EQ(last.finish(), "final v=12345 ms");
    }
  }
}

}  // namespace
}  // namespace rigfit::tune
