#include <algorithm>

#include "model/profile.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

using ::testing::AllOf;

class ProfileGemm : public ::testing::Test, public Session {
 protected:
  [[nodiscard]] Profile measure(Strings arguments) const {
    arguments.insert(arguments.begin(), {"profile", "--only", "gemm", "--json"});
    const Outcome run = rigfit(arguments);
    EXPECT_EQ(run.status, 0) << run.err;
    return decoded<Profile>(run.json());
  }

  template <class Row>
  static const Row* row_of(const std::vector<Row>& rows, const std::string& implementation, const Value& m) {
    for (const Row& row : rows) {
      const Value* rows_of_c = row.subject.params.find("m");
      if (row.subject.params.at("implementation").text() == implementation &&
          (rows_of_c != nullptr ? *rows_of_c : Value()) == m)
        return &row;
    }
    return nullptr;
  }
};

TEST_F(ProfileGemm, RacesTheLibrariesAndServesSettings) {
  const Profile profile = measure({"--shape", "37x101x67", "--shape", "1X509x257", "--dtype", "fp32"});
  for (const char* library : {"OpenBLAS", "oneDNN"}) {
    NEED(row_of(profile.skipped, library, {}) == nullptr, library);
    for (const int m : {37, 1}) {
      const Measurement* ours = row_of(profile.measurements, "rigfit", m);
      const Measurement* theirs = row_of(profile.measurements, library, m);
      ASSERT_TRUE(ours != nullptr && theirs != nullptr) << json_line(encode(profile.skipped));
      EXPECT_LE(ours->details.at("error").number(), 2 * theirs->details.at("error").number());
      EXPECT_GT(ours->details.at("trials").integer(), 1);
      EXPECT_GE(ours->details.at("share_of_roofline").number(), ours->details.at("share_of_peak").number());
      EXPECT_GE(row_of(profile.measurements, ours->details.at("winner").text(), m)->value, theirs->value);
      EXPECT_TRUE(is_digit(theirs->details.at("version").text().front()));
    }
  }
  EXPECT_THAT(rigfit({"profile", "--show"}).out,
              AllOf(HasSubstr("37x101x67 fp32"), HasSubstr("block_k="), HasSubstr("OpenBLAS 0.")));
  folder.write("app.toml", R"toml(app = "app"
[defaults]
rate = 0.0
[[class]]
name = "measured"
when = "true"
compute.rate = "measured('gemm', m=37, n=101, k=67, dtype='fp32', implementation='rigfit')"
)toml");
  const Measurement& ours = *row_of(profile.measurements, "rigfit", 37);
  EXPECT_EQ(rigfit({"resolve", "app.toml", "--json"}).json().at("values").at("rate").number(),
            ours.flags.empty() ? ours.value : 0);
}

TEST_F(ProfileGemm, EveryTypeHasAFigureOrAReason) {
  const Profile profile = measure({"--shape", "19x70x33"});
  Strings told;
  const auto note = [&](const Subject& subject) {
    if (subject.params.at("implementation") == Value("rigfit")) told.push_back(subject.params.at("dtype").text());
  };
  for (const Measurement& figure : profile.measurements) note(figure.subject);
  for (const Skip& skip : profile.skipped) {
    EXPECT_NE(skip.cause, SkipCause::wrong_result) << skip.reason;
    note(skip.subject);
  }
  EXPECT_THAT(told, ::testing::UnorderedElementsAre("fp32", "fp16", "bf16"));
}

TEST_F(ProfileGemm, ACrashCostsOneShapeAndAHugeShapeIsSkipped) {
  NEED_STANDINS();
  variables["RIGFIT_OPENBLAS"] = std::string(standin_folder) + "/libcrashing_blas.so";
  variables["RIGFIT_MKL"] = folder.path("libmkl_rt.so");
  const Profile profile =
      measure({"--shape", "13x8x8", "--shape", "20x20x20", "--shape", "2000000000x2000000000x9", "--dtype", "fp32"});
  ASSERT_NE(row_of(profile.skipped, "rigfit", 13), nullptr);
  EXPECT_THAT(row_of(profile.skipped, "rigfit", 13)->reason, HasSubstr("signal"));
  EXPECT_NE(row_of(profile.measurements, "rigfit", 20), nullptr);
  EXPECT_THAT(row_of(profile.skipped, "OpenBLAS", 20)->reason, HasSubstr("was not written"));
  EXPECT_THAT(row_of(profile.skipped, "rigfit", 2000000000)->reason, HasSubstr("does not fit the memory"));
  EXPECT_THAT(row_of(profile.skipped, "MKL", {})->reason, HasSubstr("not found"));
}

TEST_F(ProfileGemm, ASpentBudgetLeavesTheFirstFigureAndAReasonForEveryOtherDefaultShape) {
  const Profile profile = measure({"--dtype", "fp32", "--budget", "1ms"});
  const auto is_ours = [](const auto& row) { return row.subject.params.at("implementation") == Value("rigfit"); };
  EXPECT_EQ(std::count_if(profile.measurements.begin(), profile.measurements.end(), is_ours), 1);
  ASSERT_EQ(std::count_if(profile.skipped.begin(), profile.skipped.end(), is_ours), 14);
  EXPECT_EQ(profile.skipped.back().subject.params.at("k"), Value(22016));
  EXPECT_EQ(profile.skipped.back().cause, SkipCause::out_of_time);
  EXPECT_THAT(profile.skipped.back().reason,
              AllOf(HasSubstr("does not fit the time"), HasSubstr("ask for this shape")));
  EXPECT_THAT(profile.notes, Contains(HasSubstr("no time for bandwidth.read")));
}

TEST_F(ProfileGemm, AGivenShapeIsMeasuredOnAnyBudgetAndNobodyIsToldToGiveItAgain) {
  const Profile profile =
      measure({"--shape", "7x13x1", "--shape", "900x900x900", "--dtype", "fp32", "--budget", "1ms"});
  EXPECT_NE(row_of(profile.measurements, "rigfit", 7), nullptr);
  ASSERT_NE(row_of(profile.skipped, "rigfit", 900), nullptr);
  EXPECT_THAT(row_of(profile.skipped, "rigfit", 900)->reason, ::testing::EndsWith("raise the budget"));
}

TEST_F(ProfileGemm, BadShapesAndTypesAreNamed) {
  const auto refusal = [&](const char* option, const char* value, const char* only = "gemm") {
    const Outcome run = rigfit({"profile", "--only", only, option, value});
    EXPECT_EQ(run.status, 2);
    return run.err;
  };
  EXPECT_THAT(refusal("--shape", "64x64"), HasSubstr("'64x64' is not MxNxK"));
  EXPECT_THAT(refusal("--shape", "64x0x64"), HasSubstr("N must be a whole number from 1"));
  EXPECT_THAT(refusal("--shape", "1x1x99999999999999999999"), HasSubstr("K must be"));
  EXPECT_THAT(refusal("--dtype", "fp64"), HasSubstr("unknown type 'fp64'"));
  EXPECT_THAT(refusal("--shape", "8x8x8", "compute.*"), HasSubstr("not among the chosen benchmarks"));
}

}  // namespace
}  // namespace rigfit::test
