#include <cmath>

#include "tune/kernel/tolerance.hpp"
#include "tune/kernel_bed.hpp"

namespace rigfit::test {
namespace {

using ::testing::AllOf;
using ::testing::StartsWith;

TEST_F(KernelJob, TheExamplesPassOnOpenClAndVulkan) {
  // Lavapipe aligns a few bytes to a page for each work group. ASan's quarantine counts the bytes but holds the pages.
  variables["ASAN_OPTIONS"] = environment_variable("ASAN_OPTIONS").value_or("") + ":quarantine_size_mb=1";
  for (const char* name : {"reduce-vulkan", "convolve-opencl", "convolve-vulkan"}) {
    const Tuning tuning = tuned(example(name), {"--budget", "3"});
    for (const Trial& trial : tuning.trials) EXPECT_TRUE(trial.passed()) << name << ": " << trial.reason;
    EXPECT_EQ(tuning.checks.size(), 2);
  }
}

TEST_F(KernelJob, AFastWrongConfigurationCannotWin) {
  for (const char* name : {"shortcut-opencl", "shortcut-vulkan"}) {
    const Tuning tuning = tuned(example(name));
    EXPECT_THAT(outcomes(tuning)["STEPS=2"], StartsWith("wrong argument 2 (roots) differs in"));
    EXPECT_NE(config_text(tuning.best->config), "STEPS=2");
  }
}

TEST_F(KernelJob, ContextsGiveATableThatServesNeighboursWithinItsReach) {
  const Outcome run = tune(example("reduce-opencl"), {"--budget", "3", "--out", "table.json"});
  const auto table = decoded<TuningTable>(run.json());
  ASSERT_EQ(table.contexts.size(), 3);
  EXPECT_EQ(rigfit({"check", "table.json"}).status, 0);
  const auto resolved = [&](int n) {
    return rigfit(
        {"resolve", "reduce", "--json", "--device", table.contexts[0].device, "--context", formatted("n={}", n)});
  };
  EXPECT_EQ(resolved(30000).json().at("values"), table.contexts[1].best->config);
  EXPECT_EQ(resolved(30000).err, "");
  const Outcome near = resolved(500000);
  EXPECT_EQ(near.json().at("values"), table.contexts[2].best->config);
  EXPECT_EQ(near.json().at("sources").at("THREADS").at("distance"), Value(1));
  EXPECT_THAT(near.err, HasSubstr("neighbour's result serves: n = 1000000"));
  EXPECT_THAT(resolved(200000).json().at("values").members(), IsEmpty());
}

TEST(KernelTolerance, AllowsForTheDriftOfASumButNotForPartsThatDoNotAddUp) {
  const tune::Argument output{.type = Number::fp32, .count = 2};
  tune::OutputTolerance tolerance;
  const std::vector<double> sum_and_norm = {1000, 1000};
  tune::add_drift(tolerance, output, pack_numbers(Number::fp32, sum_and_norm), {-3, -414}, {.terms = 1e8});
  EXPECT_THAT(tolerance.spread, ::testing::ElementsAre(6, 0));
}

const char* const doubling_job = R"([space]
FAULT = [{}]
[kernel]
source = "double.cl"
entry = "twice"
grid = [4]
block = [4]
timeout = "4s"
arguments = [{}]
)";
const char* const usual_arguments =
    R"({type = "f32", file = "in.npy"}, {type = "f32", expect = "out.npy"}, {type = "i32", value = 16})";

class FaultyKernel : public KernelJob {
 protected:
  std::string job(const std::string& faults, const std::string& arguments = usual_arguments) {
    std::vector<double> numbers;
    for (int i = 1; i <= 16; ++i) numbers.push_back(i);
    folder.write("in.npy", npy_of("<f4", "4, 4", pack_numbers(Number::fp32, numbers)));
    for (double& number : numbers) number *= 2;
    folder.write("out.npy", npy_of("<f4", "16,", pack_numbers(Number::fp32, numbers)));
    folder.write("double.cl", R"(__kernel void twice(__global float* in, __global volatile float* out, int n) {
  const int i = get_global_id(0);
#if FAULT == 1
  not valid;
#endif
  if (FAULT == 2) out[-1] = 0;
  if (FAULT == 3) out[n] = 0;
  if (FAULT == 4 && i == 7) return;
  if (FAULT == 5) out[(long)n << 40] = 0;
  while (FAULT == 6 && n > 0) out[i] = 1;
  const bool ran_before = out[i] == out[i];
  out[i] = 2 * in[i] + (FAULT == 7 ? in[n] : 0);
  if (FAULT == 8 || (FAULT == 9 && ran_before)) in[i] = 0;
})");
    return folder.write("job.toml", format_arguments(doubling_job, fmt::make_format_args(faults, arguments)));
  }
};

TEST_F(FaultyKernel, EachFaultCostsOneTrialAndIsNamed) {
  const std::string file = job("1, 2, 3, 4, 5, 6, 7, 8, 9, 0");
  const Tuning tuning = tuned(file);
  auto seen = outcomes(tuning);
  EXPECT_THAT(seen["FAULT=1"], AllOf(StartsWith("compile_error"), HasSubstr("double.cl:4")));
  EXPECT_EQ(seen["FAULT=2"], "wrong it wrote into the guard zone before argument 2");
  EXPECT_EQ(seen["FAULT=3"], "wrong it wrote into the guard zone after argument 2");
  EXPECT_THAT(seen["FAULT=4"], HasSubstr("[7] was never written"));
  EXPECT_THAT(seen["FAULT=5"], StartsWith("crashed"));
  EXPECT_THAT(seen["FAULT=6"], StartsWith("timeout"));
  EXPECT_THAT(seen["FAULT=7"], StartsWith("wrong"));
  EXPECT_EQ(seen["FAULT=8"], "wrong it wrote to the input argument 1");
  EXPECT_THAT(seen["FAULT=9"], StartsWith("wrong with an earlier answer in its outputs"));
  EXPECT_EQ(config_text(tuning.best->config), "FAULT=0");
  EXPECT_EQ(encode(tuned(file).trials), encode(tuning.trials));  // from the journal
}

TEST_F(FaultyKernel, ABaselineOrReferenceThatDoesNotCompileIsToldByItsFirstError) {
  const std::string text = read_file(job("0"));
  for (const auto& [role, addition] :
       {std::pair{"baseline", "[baseline]\nFAULT = 1"}, {"reference", "reference.config.FAULT = 1"}}) {
    const Outcome refused = tune(folder.write("job.toml", text + addition));
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, ::testing::ContainsRegex(
                                 formatted("the {} .FAULT=1. does not compile: [^\n]*double.cl:4[^\n]*\n$", role)));
  }
}

TEST_F(FaultyKernel, AReferenceOfNansIsRefusedAndOneWithAHoleDrawsAWarning) {
  const std::string text = read_file(
      job("0, 4",
          R"({type = "f32", file = "in.npy"}, {type = "f32", count = 16, output = true}, {type = "i32", value = 16})"));
  EXPECT_THAT(tune(folder.write("job.toml", text + "reference.config.FAULT = 0")).err, Not(HasSubstr("unwritten")));
  EXPECT_THAT(tune(folder.write("job.toml", text + "reference.config.FAULT = 4")).err,
              HasSubstr("the reference (FAULT=4) leaves 1 of the 16 elements of argument 2 unwritten"));
  folder.write("in.npy", npy_of("<f4", "16,", pack_numbers(Number::fp32, std::vector<double>(16, std::nan("")))));
  const Outcome refused = tune(folder.path("job.toml"));
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("it leaves all of argument 2 unwritten or NaN"));
}

TEST_F(KernelJob, AReferenceThatDoesNothingIsRefusedUnlessOtherInputsShowItsWork) {
  folder.write("k.cl", R"(__kernel void k(__global const float* in, __global float* out) {
  const int i = get_global_id(0);
  for (int step = 0; step < STEPS; ++step) out[i] += in[i] < 0;
})");
  const auto job = [&](const char* steps, const char* output) {
    return folder.write("job.toml", formatted(R"(space.STEPS = [{}]
[kernel]
source = "k.cl"
entry = "k"
grid = 4
block = 16
arguments = [{{type = "f32", count = 64}}, {{type = "f32", count = 64, output = true, {}}}])",
                                              steps, output));
  };
  for (const char* output : {"fill = 0", "fill = 'random'"}) {
    const Outcome refused = tune(job("0, 1", output));
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("the reference (STEPS=0) failed: it leaves every output as it was filled"));
    EXPECT_THAT(refused.err, Not(HasSubstr("no candidate is checked")));
  }
  EXPECT_THAT(outcomes(tuned(job("1, 0", "fill = 0")))["STEPS=0"], StartsWith("wrong on signed inputs"));
  EXPECT_EQ(outcomes(tuned(job("0", "fill = 0, expect = 0")))["STEPS=0"], "ok ");
}

TEST_F(FaultyKernel, TheTimeLimitStopsAKernelThatHangsAndRecordsNothingAgainstIt) {
  const std::string text = read_file(job("0, 6")) + "[baseline]\nFAULT = 0";
  const std::string patient = text.substr(0, text.find("4s")) + "1h" + text.substr(text.find("4s") + 2);
  const Tuning tuning = tuned(folder.write("job.toml", patient), {"--time", "10s"});
  EXPECT_EQ(tuning.verdict, TuningVerdict::undecided);
  EXPECT_EQ(tuning.trials.size(), 1);
}

TEST_F(KernelJob, AChangeInAHeaderInAngleBracketsRepeatsTheTrials) {
  folder.write("inc/outer.h", "#include <inner.h>\n");
  folder.write("inc/inner.h", "#define VALUE 1\n");
  folder.write("set.cl",
               "#  include <outer.h>  // \"quoted\"\n__kernel void set(__global int* out) { *out = VALUE; }\n");
  const std::string job = folder.write("job.toml", R"(space.A = [1]
kernel = {source = "set.cl", entry = "set", include = "inc", grid = 1, block = 1, arguments = [{type = "i32", count = 1, expect = 1}]})");
  EXPECT_EQ(outcomes(tuned(job))["A=1"], "ok ");
  folder.write("inc/inner.h", "#define VALUE 22\n");
  EXPECT_THAT(rigfit({"tuned", "list"}).out, HasSubstr("inner.h changed"));
  EXPECT_THAT(outcomes(tuned(job))["A=1"], StartsWith("wrong"));
}

TEST_F(FaultyKernel, ArgumentsThatDoNotFitAreNamedBeforeTheSearch) {
  const std::string buffers = R"({type = "f32", file = "in.npy"}, {type = "f32", expect = "out.npy"})";
  const std::map<std::string, std::string> cases = {
      {"", "job.toml:9: the kernel takes 3 arguments, and the job gives 2"},
      {R"(, {type = "f32", value = 16})", "argument 3 is one f32, but the kernel takes a 4-byte integer (n)"},
      {R"(, {type = "i32", count = 1})", "argument 3 is a buffer of i32"},
      {R"(, {type = "i32", value = "2 ** 31"})", "must be from -2147483648 to 2147483647"},
      {R"(, {type = "int", value = 1})", "unknown type 'int'"}};
  for (const auto& [last, message] : cases) {
    const Outcome refused = tune(job("0", buffers + last));
    EXPECT_EQ(refused.status, 2) << message;
    EXPECT_THAT(refused.err, HasSubstr(message));
  }
}

TEST_F(FaultyKernel, ABufferOfAnotherFloatTypeIsRefused) {
  const Outcome refused = tune(job(
      "0",
      R"({type = "f64", count = 16, fill = 1}, {type = "f32", count = 16, expect = 2}, {type = "i32", value = 16})"));
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("argument 1 is a buffer of f64, but the kernel takes a buffer of f32 (in)"));
}

TEST_F(KernelJob, OpenClFindsHeadersInFoldersWithBlanksAndNamesThemInErrors) {
  folder.write("my headers/outer.h", "#include <inner.h>\n");
  folder.write("my headers/inner.h", "#if A == 2\nnot valid;\n#endif\n#define ONE 1\n");
  folder.write("one.cl", "#include \"outer.h\"\n__kernel void one(__global float* out) { *out = ONE; }");
  auto seen = outcomes(tuned(folder.write("job.toml", R"([space]
A = [1, 2]
[kernel]
source = "one.cl"
entry = "one"
include = ["my headers"]
grid = 1
block = 1
arguments = [{type = "f32", count = 1, expect = 1}])")));
  EXPECT_EQ(seen["A=1"], "ok ");
  EXPECT_THAT(seen["A=2"], AllOf(StartsWith("compile_error"), HasSubstr(folder.path("my headers/inner.h:2"))));
}

TEST_F(FaultyKernel, AWrongOrTruncatedArrayIsNamedBeforeTheSearch) {
  const std::string file = job("0");
  const std::string whole = read_file(folder.path("out.npy"));
  const std::vector<std::byte> data(64);
  const std::map<std::string, std::string> cases = {
      {whole.substr(0, whole.size() - 1), "out.npy: it is truncated"},
      {whole.substr(0, 20), "cut short inside its header"},
      {"1,2,3", "not a .npy file"},
      {npy_of("<f8", "8,", data), "it holds f64, but the argument is f32"},
      {npy_of("<f4", "4, 4", data, "True"), "Fortran order"},
      {npy_of("|O", "8,", data), "no plain numbers"}};
  for (const auto& [contents, message] : cases) {
    folder.write("out.npy", contents);
    EXPECT_THAT(tune(file).err, HasSubstr(message));
    EXPECT_THAT(rigfit({"check", file}).out, HasSubstr(message));
  }
}

TEST_F(KernelJob, AShadersErrorHasTheUsersLine) {
  folder.write("bad.comp", "#version 450\nlayout(local_size_x = 1) in;\nvoid main() { oops; }\n");
  const Tuning tuning = tuned(
      folder.write("job.toml", "[space]\nA = [1]\n[kernel]\nsource = 'bad.comp'\ngrid = 1\nblock = 1\narguments = []"));
  EXPECT_THAT(outcomes(tuning)["A=1"], AllOf(StartsWith("compile_error"), HasSubstr("bad.comp:3")));
}

}  // namespace
}  // namespace rigfit::test
