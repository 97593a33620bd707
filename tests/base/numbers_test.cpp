#include "base/numbers.hpp"

#include "support/support.hpp"

namespace rigfit::test {
namespace {

TEST(Numbers, Fp4HasTheSixteenValuesOfE2m1AndSaturates) {
  uint64_t code = 0;
  for (const double value : {0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0}) {
    EXPECT_EQ(encode_number(Number::fp4, value), code);
    EXPECT_EQ(encode_number(Number::fp4, -value), code + 8);
    EXPECT_EQ(decode_number(Number::fp4, code), value);
    EXPECT_EQ(decode_number(Number::fp4, code + 8), -value);
    ++code;
  }
  EXPECT_EQ(encode_number(Number::fp4, 100), 7);
}

}  // namespace
}  // namespace rigfit::test
