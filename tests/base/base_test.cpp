
#include <limits>

#include "base/encoding.hpp"
#include "base/random.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

TEST(Text, GlobStarsCrossDots) {
  EXPECT_TRUE(glob_match("b*d", "bandwidth.read"));
  EXPECT_TRUE(glob_match("*.fp?2*", "compute.fp32"));
  EXPECT_FALSE(glob_match("compute", "compute.fp32"));
  EXPECT_FALSE(glob_match("*a*a*a*a*a*a*a*b", std::string(5000, 'a')));
}

TEST(Text, SuggestsTheNearestName) {
  EXPECT_THAT(unknown_name("thing", "vulcan", {"cpu", "vulkan", "opencl"}), HasSubstr("did you mean 'vulkan'?"));
  EXPECT_THAT(unknown_name("thing", "triad", {"read", "bandwidth.triad"}),
              HasSubstr("did you mean 'bandwidth.triad'?"));
}

TEST(Text, BrokenUtf8IsShownAsBytes) { EXPECT_EQ(printable("\xf5x\x9b€\xe2\x82"), "\\xf5x\\x9b€\\xe2\\x82"); }

TEST(Text, ControlCharactersCannotReachATerminal) { EXPECT_EQ(printable("a\x1b[2J\xc2\x9b é"), "a\\x1b[2J\\x9b é"); }

TEST(Units, ShowThreeDigits) {
  EXPECT_EQ(show_quantity(1.58e11, "FLOP/s"), "158 GFLOP/s");
  EXPECT_EQ(show_quantity(999.7e9, "B/s"), "1.00 TB/s");
  EXPECT_EQ(show_quantity(4.2e-6, "s"), "4.20 us");
  EXPECT_EQ(show_bytes(3 * GiB / 2), "1.5 GiB");
}

TEST(Units, DurationsNeedToBePositiveAndFinite) {
  EXPECT_DOUBLE_EQ(parse_duration("250ms"), 0.25);
  EXPECT_DOUBLE_EQ(parse_duration("1.5 m"), 90);
  EXPECT_DOUBLE_EQ(parse_duration("7"), 7);
  for (const char* bad : {"", "0s", "-1s", "soon", "nan", "infs", "5 days"})
    EXPECT_THROW(parse_duration(bad), InputError) << bad;
}

TEST(Statistics, TheIntervalCoversTheTrueMedianOfSkewedSamples) {
  Random random(7);
  for (const int count : {8, 20, 100}) {
    int covered = 0;
    for (int run = 0; run < 1000; ++run) {
      std::vector<double> samples(count);
      for (double& sample : samples) sample = 1 / random.between(0, 1);
      const Estimate estimate = estimate_median(samples);
      covered += estimate.low <= 2 && 2 <= estimate.high ? 1 : 0;
    }
    EXPECT_GE(covered, 940) << count;
    EXPECT_LT(covered, 1000) << count;
  }
}

TEST(Json, ValuesKnowTheirLines) {
  const Value value = parse_json("{\n\"a\": 1\n,\"b\": [\ntrue, 2.5\n]}");
  EXPECT_EQ(value.at("a").line(), 2);
  EXPECT_EQ(value.at("b").items()[1].line(), 4);
  EXPECT_EQ(parse_json(json_document(value)), value);
}

TEST(Json, BadTextNamesTheLineAndCause) {
  EXPECT_THAT(error_of([] { parse_json("{\n\"a\": 1,\n}"); }), HasSubstr("line 3: not valid JSON"));
  EXPECT_THAT(error_of([] { parse_json("{\"a\": 1,\n\"a\": 2}"); }), HasSubstr("line 2: 'a' is given twice"));
  EXPECT_THAT(error_of([] { parse_json(std::string(100000, '[')); }), HasSubstr("nested more than 64"));
  EXPECT_THAT(error_of([] { parse_json(""); }), HasSubstr("not valid JSON"));
}

TEST(Encoding, WindowsFilesReadLikeCleanOnes) {
  using namespace std::string_literals;
  EXPECT_EQ(normalise_text("\xef\xbb\xbfx\r\ny\rz"), "x\ny\nz");
  EXPECT_EQ(normalise_text("\xff\xfex\0\r\0\n\0\xe9\0\x3d\xd8\x00\xde"s), "x\né😀");
  EXPECT_EQ(normalise_text("\xfe\xff\0x\0y"s), "xy");
  EXPECT_THROW(normalise_text("\xff\xfex\0\x3d\xd8"s), InputError);
  EXPECT_THROW(normalise_text("\xff\xfex\0y"s), InputError);
}

TEST(Encoding, WithoutAMarkNothingIsGuessed) {
  using namespace std::string_literals;
  for (const std::string& utf16 : {"\0x\0y"s, "x\0y\0"s})
    EXPECT_THAT(error_of([&] { normalise_text(utf16); }), HasSubstr("not UTF-8 text"));
  EXPECT_THAT(error_of([] { normalise_text("a\ncaf\xe9"); }), HasSubstr("line 2: the byte 0xe9 is not valid UTF-8"));
}

TEST(Encoding, BothRecordFormatsReplaceWhatTheyCannotHold) {
  Value record;
  record.set("k\xff", "cut \xe2\x82");
  record.set("rate", std::numeric_limits<double>::infinity());
  EXPECT_EQ(json_line(record), "{\"k\uFFFD\":\"cut \uFFFD\",\"rate\":null}");
  EXPECT_EQ(parse_cbor(cbor_document(record)), parse_json(json_line(record)));
}

}  // namespace
}  // namespace rigfit::test
