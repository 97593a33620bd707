#include <thread>

#include "backends/cpu/executor.hpp"
#include "measure/gemm/race.hpp"
#include "measure/gemm/shares.hpp"
#include "probe/cpu.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

using gemm::Problem;

// Multiplies in float64, with the flaw that its configuration names. Only the sound one dawdles.
class Flawed final : public gemm::Contender {
 public:
  Flawed(std::string name, Value::Array flaws) : name_(std::move(name)), flaws_(std::move(flaws)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::optional<std::string> why_not(const Problem& problem) const override {
    return problem.dtype == Number::fp32 ? std::nullopt : std::optional("only fp32");
  }
  [[nodiscard]] tune::Space space(const Problem& /*problem*/) const override {
    return flaws_.size() > 1 ? gemm::space_of({{"flaw", flaws_}}) : tune::Space{};
  }
  [[nodiscard]] Value first_guess(const Problem& /*problem*/) const override {
    return Value::Object{{"flaw", flaws_.front()}};
  }
  [[nodiscard]] double explained_error(const Problem& /*problem*/, const Value& config) const override {
    return config.at("flaw") == Value("truncating") ? 1e-6 : 0;
  }
  void expect(const Problem& /*problem*/, const Value& config) override {
    add_once(foretold, config.at("flaw").text());
  }
  void prepare(const gemm::Operands& operands, const Value& config) override {
    flaw_ = config.at("flaw").text();
    if (flaw_ == "syntax") throw gemm::Rejected(TrialStatus::compile_error, "does not compile");
    operands_ = operands;
  }

  void enqueue(int64_t times) override {
    const auto [m, n, k, dtype] = operands_.problem;
    const auto* a = reinterpret_cast<const float*>(cpu::data_of(*operands_.a));
    const auto* b = reinterpret_cast<const float*>(cpu::data_of(*operands_.b));
    auto* c = reinterpret_cast<float*>(cpu::data_of(*operands_.c));
    const int64_t hole = flaw_ == "hole" ? m * n / 2 + 1 : -1;
    const bool has_short_edge = flaw_ == "edge";
    const double scale = flaw_ == "sloppy" || flaw_ == "truncating" ? 1 + 3e-7 : 1;
    for (int64_t i = 0; i < m * n; ++i) {
      double sum = 0;
      for (int64_t j = has_short_edge && i % n == n - 1 ? 1 : 0; j < k; ++j)
        sum += double{a[i / n * k + j]} * b[j * n + i % n];
      if (i != hole) c[i] = static_cast<float>(scale * sum);
    }
    if (flaw_ == "none") std::this_thread::sleep_for(times * std::chrono::milliseconds(3));
  }

  Strings foretold;

 private:
  std::string name_;
  Value::Array flaws_;
  std::string flaw_;
  gemm::Operands operands_;
};

class GemmRace : public ::testing::Test {
 protected:
  void enter(const std::string& name, const Value::Array& flaws) {
    lineup.contenders.push_back(std::make_unique<Flawed>(name, flaws));
  }
  Findings race(const Problem& problem = {101, 103, 16}, gemm::Allowance allowance = {1.5, 60}) {
    gemm::race(bench, lineup, problem, allowance);
    return std::exchange(bench.findings, {});
  }
  std::string why_skipped(const Findings& findings) {
    EXPECT_THAT(findings.measurements, IsEmpty());
    return findings.skipped.empty() ? "" : findings.skipped.front().reason;
  }

  std::unique_ptr<Executor> executor = open_cpu(chosen_instruction_set());
  Bench bench{*executor, read_cpu(Sysroot()), read_cpu(Sysroot()), {}};
  gemm::Lineup lineup;
};

TEST_F(GemmRace, ACandidateThatIsFastAndWrongNeverWins) {
  enter("library", {"none"});
  enter("rigfit", {"edge", "syntax", "hole", "sloppy", "none"});
  const Findings findings = race({101, 103, 16}, {4, 60});
  ASSERT_EQ(findings.measurements.size(), 2);
  const Measurement& ours = findings.measurements.front();
  EXPECT_EQ(ours.subject.params, (Problem{101, 103, 16}.params("rigfit")));
  EXPECT_EQ(ours.details.at("config").at("flaw"), Value("none"));
  EXPECT_EQ(ours.details.at("trials"), Value(5));
  EXPECT_NEAR(ours.details.at("error").number(), 2.5e-8, 1e-8);  // one rounding to fp32
}

TEST_F(GemmRace, AnErrorThatTheArithmeticExplainsIsAcceptedBesideAMoreExactLibrary) {
  enter("library", {"none"});
  enter("rigfit", {"truncating"});
  const Findings findings = race({101, 103, 16}, {0.1, 60});
  ASSERT_EQ(findings.measurements.size(), 2);
  EXPECT_GT(findings.measurements[0].details.at("error").number(),
            2 * findings.measurements[1].details.at("error").number());
}

TEST_F(GemmRace, TheSearchTellsAContenderWhatToCompileAhead) {
  enter("rigfit", {"none", "sloppy", "truncating"});
  race({101, 103, 16}, {4, 60});
  EXPECT_THAT(static_cast<Flawed&>(*lineup.contenders.front()).foretold, Not(IsEmpty()));
}

TEST_F(GemmRace, EachFlawIsNamedAndCostsOnlyItsOwnRow) {
  enter("rigfit", {"sloppy"});
  for (const char* flaw : {"edge", "hole", "syntax", "none"}) enter(flaw, {flaw});
  lineup.missing.push_back({"absent", "not installed"});
  const Findings findings = race({101, 103, 16}, {0.1, 60});
  std::map<std::string, std::string> reasons;
  for (const Skip& skip : findings.skipped) reasons[skip.subject.params.at("implementation").text()] = skip.reason;
  EXPECT_THAT(reasons["rigfit"], HasSubstr("more than twice the library's"));
  EXPECT_THAT(reasons["edge"], HasSubstr("wrong result: C[0][102] is "));
  EXPECT_THAT(reasons["hole"], HasSubstr("wrong result: C[50][52] was not written"));
  EXPECT_EQ(reasons["syntax"], "does not compile");
  EXPECT_EQ(reasons["absent"], "not installed");
  ASSERT_EQ(findings.measurements.size(), 1);
  EXPECT_EQ(findings.measurements.front().details.find("winner"), nullptr);
}

TEST_F(GemmRace, WhatDoesNotFitIsSkippedWithThatReason) {
  enter("rigfit", {"none"});
  EXPECT_THAT(why_skipped(race({1 << 30, 1 << 30, 1 << 30})), HasSubstr("does not fit the memory"));
  EXPECT_EQ(why_skipped(race({4096, 4096, 4096}, {1, 1})), gemm::out_of_time);
  EXPECT_EQ(why_skipped(race({8, 8, 8, Number::bf16})), "only fp32");
}

TEST(GemmShares, ComeFromDenseFiguresWithFp32SumsAndTheRooflineFromTheBytesMoved) {
  const auto figure = [](const char* name, double value, Value params = Value::Object{}) {
    return Measurement{{.name = name, .params = std::move(params)}, value};
  };
  const std::vector<Measurement> measured = {
      figure("compute.fp32", 100), figure("bandwidth.read", 10),
      figure("matrix.fp16", 400, Value::Object{{"accumulate", "fp32"}, {"sparse", false}}),
      figure("matrix.fp16", 800, Value::Object{{"accumulate", "fp16"}, {"sparse", false}}),
      figure("matrix.fp16", 800, Value::Object{{"accumulate", "fp32"}, {"sparse", true}})};
  Measurement product = figure("gemm", 100, Problem{80, 80, 80, Number::fp16}.params("rigfit"));
  gemm::add_shares(product, measured);
  EXPECT_EQ(product.details.at("share_of_peak"), Value(0.25));
  EXPECT_EQ(product.details.at("share_of_roofline"), Value(0.5));  // 20 operations a byte
}

TEST(GemmShares, AreOfTheCeilingWhereTheFastestInstructionIsNotMeasured) {
  Measurement peak{Subject{.name = "matrix.bf16"}, 400};
  peak.details.set("faster_instruction", "tcgen05");
  Measurement product{Subject{.name = "gemm", .params = Problem{80, 80, 80, Number::bf16}.params("cuBLASLt")}, 1200};
  gemm::add_shares(product, {peak});
  EXPECT_EQ(product.details.find("share_of_peak"), nullptr);
  peak.ceiling = 1600;
  gemm::add_shares(product, {peak});
  EXPECT_EQ(product.details.at("share_of_peak"), Value(0.75));
  EXPECT_EQ(product.details.at("peak_is_ceiling"), Value(true));
}

}  // namespace
}  // namespace rigfit::test
