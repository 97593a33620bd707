#include <thread>

#include "backends/cpu/executor.hpp"
#include "measure/gemm/benchmark.hpp"
#include "measure/gemm/shares.hpp"
#include "measure/trial_timer.hpp"
#include "probe/cpu.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

using gemm::Problem;

// Multiplies in float64, with the flaw that its configuration names. Only the sound one dawdles.
class Flawed final : public gemm::Implementation {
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

class GemmProblem : public ::testing::Test {
 protected:
  void offer(const std::string& name, const Value::Array& flaws) {
    implementations.available.push_back(std::make_unique<Flawed>(name, flaws));
  }
  Findings measure(const Problem& problem = {101, 103, 16}, const ProblemBudget& budget = {1.5, 60}) {
    gemm::measure_problem(bench, implementations, problem, budget);
    return std::exchange(bench.findings, {});
  }
  // No search runs into this, so each ends only when it has tried every configuration.
  static ProblemBudget ample() { return {1e6, 1e6}; }
  std::string why_skipped(const Findings& findings) {
    EXPECT_THAT(findings.measurements, IsEmpty());
    return findings.skipped.empty() ? "" : findings.skipped.front().reason;
  }

  std::unique_ptr<Executor> executor = open_cpu(chosen_instruction_set());
  Bench bench{*executor, read_cpu(Sysroot()), read_cpu(Sysroot()), {}};
  gemm::Implementations implementations;
};

TEST_F(GemmProblem, ACandidateThatIsFastAndWrongNeverWins) {
  offer("library", {"none"});
  offer("rigfit", {"edge", "syntax", "hole", "sloppy", "none"});
  const Findings findings = measure({101, 103, 16}, ample());
  ASSERT_EQ(findings.measurements.size(), 2);
  const Measurement& ours = findings.measurements.front();
  EXPECT_EQ(ours.subject.params, (Problem{101, 103, 16}.params("rigfit")));
  EXPECT_EQ(ours.details.at("config").at("flaw"), Value("none"));
  EXPECT_EQ(ours.details.at("trials"), Value(5));
  EXPECT_NEAR(ours.details.at("error").number(), 2.5e-8, 1e-8);  // one rounding to fp32
}

TEST_F(GemmProblem, AnErrorThatTheArithmeticExplainsIsAcceptedBesideAMoreExactLibrary) {
  offer("library", {"none"});
  offer("rigfit", {"truncating"});
  const Findings findings = measure({101, 103, 16}, {0.1, 60});
  ASSERT_EQ(findings.measurements.size(), 2);
  EXPECT_GT(findings.measurements[0].details.at("error").number(),
            2 * findings.measurements[1].details.at("error").number());
}

TEST_F(GemmProblem, TheSearchTellsAnImplementationWhatToCompileAhead) {
  offer("rigfit", {"none", "sloppy", "truncating"});
  measure({101, 103, 16}, ample());
  EXPECT_THAT(static_cast<Flawed&>(*implementations.available.front()).foretold, Not(IsEmpty()));
}

TEST_F(GemmProblem, EachFlawIsNamedAndCostsOnlyItsOwnRow) {
  offer("rigfit", {"sloppy"});
  for (const char* flaw : {"edge", "hole", "syntax", "none"}) offer(flaw, {flaw});
  implementations.missing.push_back({"absent", SkipCause::absent, "not installed"});
  const Findings findings = measure({101, 103, 16}, {0.1, 60});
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

TEST_F(GemmProblem, WhatDoesNotFitIsSkippedWithThatReason) {
  offer("rigfit", {"none"});
  EXPECT_THAT(why_skipped(measure({1 << 30, 1 << 30, 1 << 30})), HasSubstr("does not fit the memory"));
  EXPECT_EQ(why_skipped(measure({4096, 4096, 4096}, {1, 1})), gemm::out_of_time);
  EXPECT_EQ(why_skipped(measure({8, 8, 8, Number::bf16})), "only fp32");
}

TEST(TrialTimer, StopsTimingACandidateThatIsFarBehind) {
  for (const auto statistic : {TrialTiming::Statistic::least, TrialTiming::Statistic::median}) {
    int batches = 0;
    const auto slow = [&] {
      ++batches;
      return 3.0;
    };
    EXPECT_EQ(time_trial(slow, {statistic, 1e6, 2}, 1.0), 3.0);
    EXPECT_LE(batches, 2);
  }
}

TEST(TrialTimer, AMedianIsNotTheOneLuckyBatch) {
  int batches = 0;
  const auto lucky_at_first = [&] { return batches++ == 0 ? 1.0 : 2.0; };
  EXPECT_EQ(time_trial(lucky_at_first, {TrialTiming::Statistic::median, 1e-3, 2}, 1.0), 2.0);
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
