#include "tune/kernel/t1.hpp"

#include "tune/contexts.hpp"
#include "tune/kernel_bed.hpp"

namespace rigfit::test {
namespace {

TEST(T1, ValuesAreReadAsPythonWould) {
  const std::map<std::string, std::string> cases = {{"[1, 2.5, 'a+b', True]", R"([1,2.5,"a+b",true])"},
                                                    {"list(range(32, 96+1, 32))", "[32,64,96]"},
                                                    {"[1] + [2**i for i in range(1, 5) if i != 3]", "[1,2,4,16]"},
                                                    {"range(3, 0, -1)", "[3,2,1]"}};
  for (const auto& [python, json] : cases) EXPECT_EQ(Value(tune::t1_values(python)), parse_json(json));
  EXPECT_THAT(error_of([] { tune::t1_values("range(10**12)"); }), HasSubstr("may list"));
  EXPECT_THAT(error_of([] { tune::t1_values("__import__('os')"); }), Not("no error"));
}

TEST(T1, FloatOutputsHaveKttsToleranceAsTheirDefaultAndAsAFloor) {
  const auto tolerances = [](const std::string& type, const std::string& validation) {
    Value t1 = read_json_file(std::string(source_folder) + "/examples/kernels/convolve-t1.json");
    Value kernel = t1.at("KernelSpecification");
    kernel.set("Arguments",
               parse_json(R"([{"Name": "out", "MemoryType": "Vector", "Size": 8, "Type": ")" + type + "\"}]"));
    kernel.set("ReferenceArguments",
               parse_json(R"([{"TargetName": "out", "FillType": "Constant", "FillValue": 0)" + validation + "}]"));
    t1.set("KernelSpecification", kernel);
    Strings unmapped;
    const Value out = tune::job_from_t1(t1, unmapped).at("kernel").at("arguments").items().front();
    const auto number = [&](const char* key) { return out.find(key) != nullptr ? out.at(key).number() : 0; };
    return std::pair(number("atol"), number("rtol"));
  };
  EXPECT_EQ(tolerances("float", ""), std::pair(1e-4, 1e-5));
  EXPECT_EQ(tolerances("float", R"(, "ValidationThreshold": 1e-7)"), std::pair(1e-7, 0.0));
  EXPECT_EQ(tolerances("float", R"(, "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.01)"),
            std::pair(1e-4, 0.01));
  EXPECT_EQ(tolerances("int32", ""), std::pair(0.0, 0.0));
}

TEST_F(KernelJob, AT1FileIsTunedAndWhatDoesNotMapIsNamed) {
  const std::string job = parent_of(example("")) + "/convolve-t1.json";
  const Outcome run = tune(job);
  EXPECT_THAT(run.err, HasSubstr("line 3: 'Search' is not used"));
  const auto tuning = decoded<Tuning>(run.json());
  EXPECT_EQ(tuning.trials.size(), 3);
  for (const Trial& trial : tuning.trials) EXPECT_TRUE(trial.passed()) << trial.reason;
  EXPECT_EQ(rigfit({"resolve", "convolve-t1", "--json", "--device", tuning.device}).json().at("values"),
            tuning.best->config);
  EXPECT_EQ(rigfit({"check", job}).status, 0);
}

// As KTT's examples are written: no defaults and no reference, outputs that start at 0, and a budget in seconds.
const char* const ktt_job = R"({
  "ConfigurationSpace": {
    "TuningParameters": [{"Name": "SIDE", "Type": "uint", "Values": "[4, 8, 16]"},
                         {"Name": "PACKED", "Type": "uint", "Values": "[0, 1, 2, 3, 4, 5]"}],
    "Conditions": [{"Parameters": ["SIDE", "PACKED"], "Expression": "SIDE > 4 or PACKED != 2"}]},
  "Budget": [{"Type": "TuningDuration", "BudgetValue": 1e-9}],
  "General": {"LoggingLevel": "Info", "TimeUnit": "Microseconds", "OutputFile": "Out", "OutputFormat": "JSON_T4"},
  "KernelSpecification": {
    "Language": "OpenCL", "KernelName": "add", "KernelFile": "add.cl", "CompilerOptions": [""], "Profiling": false,
    "SimulationInput": "Recorded.t4", "GlobalSize": {"X": "256 // 4"}, "LocalSize": {"X": "SIDE"},
    "Arguments": [
      {"Type": "float", "Size": 64, "FillType": "Random", "FillValue": 40.0, "AccessType": "ReadOnly", "MemoryType": "Vector"},
      {"Type": "float", "Size": 256, "FillType": "Random", "FillValue": 40.0, "AccessType": "ReadOnly", "MemoryType": "Vector"},
      {"Type": "float", "FillType": "Constant", "FillValue": 0.5, "MemoryType": "Scalar"},
      {"Type": "float", "Size": 64, "TypeSize": 4, "FillType": "Constant", "FillValue": 0.0, "MemoryType": "Vector"}]}
})";

TEST_F(KernelJob, AFileLikeKttsEndsOnTimeWithItsFirstConfigurationAmongThoseThatPass) {
  folder.write("add.cl", R"(__kernel void add(__global const float* plain, __global const float4* packed, float scale,
                                              __global float* sums) {
  const int i = get_global_id(0);
  sums[i] += scale * (PACKED ? packed[i].x : plain[i]);
})");
  const Outcome run = tune(folder.write("job.json", ktt_job));
  const auto tuning = decoded<Tuning>(run.json());
  EXPECT_EQ(tuning.verdict, TuningVerdict::best_found) << run.err;
  EXPECT_EQ(config_text(tuning.best->config), "SIDE=4 PACKED=0");
  EXPECT_EQ(tuning.trials.size(), 1);
  EXPECT_THAT(split(trim(run.err), '\n'),
              ::testing::IsSupersetOf({HasSubstr("line 7: 'OutputFile' is not used; --out"),
                                       HasSubstr("line 10: 'SimulationInput' is not used, so the kernel runs")}));
  EXPECT_THAT(run.err, Not(::testing::ContainsRegex("Profiling|TimeUnit|budget")));
}

Value job_with(const char* key, const char* json) {
  Value t1 = parse_json(ktt_job);
  Value kernel = t1.at("KernelSpecification");
  kernel.set(key, parse_json(json));
  t1.set("KernelSpecification", kernel);
  Strings unmapped;
  return tune::job_from_t1(t1, unmapped).at("kernel");
}

TEST(T1, TypeNamesAreTemplateArgumentsAndADraftOfTheFormatIsRefused) {
  EXPECT_EQ(job_with("KernelTypeNames", R"(["float", "int"])").at("entry"), Value("add<float, int>"));
  EXPECT_THAT(error_of([] { job_with("Modifiers", "[]"); }), HasSubstr("'Modifiers' is from a draft of T1"));
}

TEST(T1, WhereAFileMarksItsOutputsTheOtherBuffersAreInputs) {
  const Value arguments = job_with("Arguments", R"([{"Type": "float", "Size": 8, "MemoryType": "Vector"},
      {"Type": "float", "Size": 8, "MemoryType": "Vector", "Output": 1}])")
                              .at("arguments");
  EXPECT_EQ(arguments.items()[0].find("output"), nullptr);
  EXPECT_EQ(arguments.items()[1].at("output"), Value(true));
}

TEST(Crossovers, AreReportedWhereTheOldWinnerLosesByMoreThanTheMargin) {
  const auto at = [](int n, double small_tile, double large_tile) {
    Tuning tuning{.context = Value::Object{{"n", n}},
                  .trials = {{Value::Object{{"tile", 1}}, small_tile}, {Value::Object{{"tile", 2}}, large_tile}}};
    tuning.best = tuning.trials[small_tile < large_tile ? 0 : 1];
    return tuning;
  };
  const auto found = tune::crossovers_of({at(1, 1, 2), at(10, 1, 2), at(100, 3, 2), at(1000, 1, 1.01)}, 0.02);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(config_text(found[0].from) + " " + config_text(found[0].to), "n=10 n=100");
  EXPECT_EQ(found[0].gain, 0.5);
}

}  // namespace
}  // namespace rigfit::test
