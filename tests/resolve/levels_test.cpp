#include "resolve/bed.hpp"

namespace rigfit::test {
namespace {

using Levels = SettingsBed;

const std::string defaults = "[context]\nbatch = 1\nsafe = true\n[defaults]\na = 0\nb = 0\nc = 0\n";
const std::string guard = "\n[[guard]]\nname = 'small'\nkey = 'a'\nrequire = 'value < 5 or not safe'\n";

TEST_F(Levels, EachKeyTakesTheHighestLevelAndItsFirstEntry) {
  const std::string file = defaults + device_class("first", "set.a = 1\nset.b = 1") +
                           device_class("second", "set.b = 2") + recipe("exact", "set.a = 3");
  EXPECT_EQ(values(file), R"({"a":3,"b":1,"c":0})");
  EXPECT_EQ(json_line(answer(file).at("sources").at("b")),
            R"({"level":"class","name":"first","file":"app.toml","line":12})");
  variables["APP_GPU_PROFILE"] = folder.write("mine.toml", "a = 4\nc = 4");
  EXPECT_EQ(values(file, {"--set", "c=5"}), R"({"a":4,"b":1,"c":5})");
}

TEST_F(Levels, ComputeBeatsSetWhichBeatsInclude) {
  folder.write("more/plain.toml", "include = 'deeper.toml'\na = 1\nb = 1");
  folder.write("more/deeper.toml", "b = 9\nc = 9");
  EXPECT_EQ(values(defaults +
                   device_class(
                       "x", "include = 'more/plain.toml'\nset.a = 2\nset.b = 2\ncompute.a = 'memory_bytes / KiB + b'")),
            R"({"a":10,"b":2,"c":9})");
}

TEST_F(Levels, FormulasReadTheFinalValuesOfOtherKeys) {
  const std::string file = defaults + device_class("x", "compute.c = 'b * 2'\ncompute.b = 'a + batch'") +
                           device_class("refused", "set.a = 7") + guard;
  EXPECT_EQ(values(file), R"({"a":0,"b":1,"c":2})");
  EXPECT_EQ(values(file, {"--set", "a=3", "--context", "batch=2"}), R"({"a":3,"b":5,"c":10})");
}

TEST_F(Levels, AGuardSkipsAnEntryWholeUnlessItIsWaived) {
  const std::string file = defaults + guard + recipe("bold", "set.a = 9\nset.b = 9");
  EXPECT_EQ(values(file), R"({"a":0,"b":0,"c":0})");
  EXPECT_THAT(skipped(answer(file)), ElementsAre(HasSubstr("bold: a = 9 breaks the guard 'small'")));
  EXPECT_EQ(values(file, {"--context", "safe=false"}), R"({"a":9,"b":9,"c":0})");
  EXPECT_EQ(values(file + "waives = ['small']"), R"({"a":9,"b":9,"c":0})");
  EXPECT_EQ(values(defaults + guard + device_class("late", "set.b = 6\ncompute.a = 'b'")), R"({"a":0,"b":0,"c":0})");
}

TEST_F(Levels, AnOverrideThatBreaksAGuardAppliesWithAWarning) {
  const Outcome outcome =
      resolve(defaults + guard + recipe("r", "set.a = 1\nset.b = 1"), {"--set", "a=9", "--format", "toml"});
  EXPECT_EQ(outcome.out, "a = 9\nb = 1\nc = 0\n");
  EXPECT_THAT(outcome.err, HasSubstr("warning: the override a = 9 breaks the guard 'small'"));
}

TEST_F(Levels, ARecipeIsNeverMixedWithOneThatContradictsIt) {
  const std::string file = defaults + recipe("one", "set.a = 1") + recipe("clash", "set.a = 2\nset.b = 2") +
                           recipe("agrees", "set.a = 1\nset.c = 3");
  EXPECT_EQ(values(file), R"({"a":1,"b":0,"c":3})");
  EXPECT_THAT(skipped(answer(file)),
              ElementsAre("clash: it was measured with a = 2, but the recipe 'one' above it gives 1"));
}

TEST_F(Levels, WhatIsUnknownDoesNotApplyAndIsNamed) {
  const Value found =
      answer(defaults + device_class("whole", "when = 'not partition'\nset.b = 1") +
             device_class("free", "set.b = 2\ncompute.c = 'free_memory_bytes'") + device_class("guarded", "set.a = 3") +
             "[[guard]]\nname = 'g'\nkey = 'a'\nrequire = 'value == 0 or unified_memory'");
  EXPECT_EQ(json_line(found.at("values")), R"({"a":0,"b":0,"c":0})");
  EXPECT_THAT(skipped(found), ElementsAre(HasSubstr("partition is unknown"), HasSubstr("free_memory_bytes is unknown"),
                                          HasSubstr("unified_memory is unknown")));
}

TEST_F(Levels, ExplainShowsIdentityWinnerLosersAndFailedClauses) {
  const std::string text =
      resolve(defaults + device_class("any-big", "when = \"vendor == 'Nvidia' and backend == 'CUDA'\"\nset.a = 1") +
                  device_class("new", "when = 'batch > 0 and sm >= 100'\nset.a = 2") +
                  device_class("l4", "when = \"model('L4')\"\nset.a = 2") +
                  "[[recipe]]\nname = 'pcie'\ndevice.compute_units = 114\nevidence = 'e'\nset.a = 3",
              {"--explain"})
          .out;
  for (const char* part :
       {"Device   NVIDIA H100 [g]", "Matched  class any-big, default", "beats  0  default",
        "sm >= 100 is false: sm is 90", "name is \"NVIDIA H100\"", "compute_units 114, and this device's is 132"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(Levels, MeasuredTakesTheBestDenseFigureOfTheProfile) {
  const std::string row = R"({"device": "g", "backend": "cuda", "name": "matrix.bf16", )";
  folder.write("host.json", R"({"format": "rigfit.profile", "version": 1, "host": )" + h100_host +
                                R"(, "measurements": [)" + row + R"("value": 4, "params": {"accumulate": "fp32"}},)" +
                                row + R"("value": 6, "params": {"sparse": false}},)" + row +
                                R"("value": 9, "params": {"sparse": true}},)" + row +
                                R"("value": 99, "flags": ["above_ceiling"]}]})");
  EXPECT_EQ(
      values(
          defaults +
          device_class(
              "m",
              R"x(compute = { a = "measured('matrix.bf16')", b = "measured('matrix.bf16', sparse=true)", c = "measured('matrix.bf16', accumulate='fp32')" })x")),
      R"({"a":6,"b":9,"c":4})");
}

TEST_F(Levels, CommandLineValuesTakeTheTypeOfTheirDefault) {
  EXPECT_EQ(values("[defaults]\nt = ''\nf = 0.5\nb = false\nl = [1]",
                   {"--set", "t=007", "--set", "f=2", "--set", "b=TRUE", "--set", "l=[2,3]"}),
            R"({"b":true,"f":2.0,"l":[2,3],"t":"007"})");
  const std::map<Strings, std::string> refused = {{{"--set", "aa=1"}, "unknown key 'aa'"},
                                                  {{"--set", "a=1.5"}, "expected an integer"},
                                                  {{"--set", "a"}, "KEY=VALUE"},
                                                  {{"--context", "bach=1"}, "did you mean 'batch'"},
                                                  {{"--context", "safe=2"}, "true or false"}};
  for (const auto& [arguments, message] : refused) {
    const Outcome outcome = resolve(defaults, arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Levels, BadFilesGiveTheirLineAndCause) {
  folder.write("one.toml", "include = 'two.toml'");
  folder.write("two.toml", "\ninclude = './one.toml'");
  const std::map<std::string, std::string> cases = {
      {device_class("x", "compute.a = 'batch // (sm - 90)'"),
       "app.toml:11: column 1 of \"batch // (sm - 90)\": division by zero"},
      {device_class("x", "when = 'false and a > 1'"),
       "app.toml:11: column 11 of \"false and a > 1\": unknown name 'a'"},
      {"[[recipe]]\nname = 'r'\ndevice.name = 'other'\nevidence = 'e'\nwhen = 'batch // 0'\n" +
           device_class("x", "when = 'batch // 0'"),
       "app.toml:16: column 1 of \"batch // 0\": division by zero"},
      {device_class("x", "include = 'one.toml'"), "two.toml:2: an include cycle: one.toml -> two.toml -> one.toml"},
      {device_class("x", "include = 'gone.toml'"), "app.toml:11: cannot include gone.toml"},
      {device_class("x", "compute = { a = 'b', b = 'a' }"), "app.toml:11: a cycle"},
      {device_class("x", "compute.a = 'b'") + device_class("y", "compute.b = 'a'"), "meets a cycle"},
      {device_class("x", "set.a = nan"), "app.toml:11: a setting may not be inf or nan"},
      {"[[recipe]]\nname = 'r'\ndevice.name = 'x'", "app.toml:8: 'evidence' is missing"},
      {recipe("r", "waives = ['none']"), "unknown guard 'none'"},
      {"[env]\nX = '{d}'", "app.toml:9: unknown placeholder 'd'"},
      {"[env]\n'X; rm' = '1'", "is no variable"},
      {"k" + join(Strings(100, ".k"), "") + " = 1", "nested more than 64"}};
  for (const auto& [text, message] : cases) {
    const Outcome outcome = resolve(defaults + text);
    EXPECT_EQ(outcome.status, 2) << text;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Levels, FilesAsWindowsSavesThemReadLikeCleanOnes) {
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string("[defaults]\r\ninclude = 'sub\\v.toml'\r\n")) utf16 += {c, '\0'};
  folder.write("sub/v.toml", "\xef\xbb\xbft = '''\r\na\r\nb'''\r\n");
  EXPECT_EQ(values(utf16), R"({"t":"a\nb"})");
}

}  // namespace
}  // namespace rigfit::test
