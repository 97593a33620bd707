#include "tune/repeating_output.hpp"

#include "support/support.hpp"

namespace rigfit::test {
namespace {

bool passes(const std::string& candidate, const Strings& baselines) {
  std::vector<tune::Printed> runs;
  for (const std::string& text : baselines)
    runs.push_back({text, parse_json(R"({"n": 1, "mode": "-g", "rate": 0.5})")});
  return !tune::difference_from_repeating({candidate, parse_json(R"({"n": 16, "mode": "-n", "rate": 0.25})")}, runs);
}

TEST(RepeatingOutput, MustBeTheSame) {
  EXPECT_TRUE(passes("answer  42\r\n", {"answer 42\n"}));
  for (const char* wrong : {"answer 43\n", "answer -42\n", "", "answer 42\nerror\n", "answer 42 or so\n", "answer\n"})
    EXPECT_FALSE(passes(wrong, {"answer 42\n"})) << wrong;
}

TEST(RepeatingOutput, MayHoldTheCandidatesOwnValues) {
  EXPECT_TRUE(passes("n=16 mode -n t16 0.250000: 1 file\n", {"n=1 mode -g t1 0.500000: 1 file\n"}));
  EXPECT_FALSE(passes("n=8\n", {"n=1\n"}));
  EXPECT_TRUE(passes("16x16 on 16 threads, real 0m0.050s\n", {"1x1 on 1 thread, real 0m0.100s\n"}));
  EXPECT_FALSE(passes("sum 1600\n", {"sum 100\n"}));
}

TEST(RepeatingOutput, MayDifferWhereTheBaselineDoes) {
  const Strings runs = {R"({"id": "a1", "sum": 42, "load": 0.5})", R"({"id": "fe", "sum": 42, "load": 7e-3})"};
  EXPECT_TRUE(passes(R"({"id": "99", "sum": 42, "load": 12})", runs));
  EXPECT_FALSE(passes(R"({"id": "99", "sum": 41, "load": 12})", runs));
  EXPECT_FALSE(passes(R"({"id": "99", "sum": 42, "load": nan})", runs));
  EXPECT_TRUE(passes("in a/b/c, done", {"in a, done", "in x/y, done"}));
  EXPECT_FALSE(passes("in a/b/c, failed", {"in a, done", "in x/y, done"}));
}

TEST(RepeatingOutput, MayTakeAnotherTime) {
  EXPECT_TRUE(passes("42 in 0.05 s, 12ms, 160 tok/s", {"42 in 0.10 s, 24ms, 80 tok/s"}));
  EXPECT_FALSE(passes("41 in 0.05 s", {"42 in 0.10 s"}));
}

TEST(RepeatingOutput, MustHaveTheSharedLinesWhereTheirOrderOrCountVaries) {
  const Strings shuffled = {"a 1\nb 2\nc 3\n", "c 3\na 1\nb 2\n"};
  EXPECT_TRUE(passes("b 2\nc 3\na 1\n", shuffled));
  EXPECT_FALSE(passes("b 2\nc 4\na 1\n", shuffled));
  EXPECT_FALSE(passes("b 2\nc 3\na 1\nout of memory\n", shuffled));
  const Strings parts = {"a\nb\npid 7 part 2 sum 42\npid 7 part 3 sum 42\n",
                         "b\na\npid 8 part 3 sum 42\npid 8 part 2 sum 42\n"};
  EXPECT_TRUE(passes("a\nb\npid 9 part 2 sum 42\npid 9 part 3 sum 42\n", parts));
  EXPECT_FALSE(passes("a\nb\npid 9 part 2 sum 0\npid 9 part 3 sum 0\n", parts));
  const Strings progress = {"at 10\nat 70\nsum 42 by pid 7\n", "at 30\nsum 42 by pid 8\n"};
  EXPECT_TRUE(passes("sum 42 by pid 9\n", progress));
  EXPECT_FALSE(passes("at 50\nsum 0 by pid 9\n", progress));
}

}  // namespace
}  // namespace rigfit::test
