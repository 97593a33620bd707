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
