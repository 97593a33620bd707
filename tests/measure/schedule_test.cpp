#include "measure/schedule.hpp"

#include "support/support.hpp"

namespace rigfit::test {
namespace {

class Rounds : public ::testing::Test {
 protected:
  static StepReply answer(const std::string& name, const Strings& flags = {}) {
    return {.findings = {.measurements = {{.subject = {.name = name}, .value = 100, .unit = "B/s", .flags = flags}}}};
  }

  // The first letter of each step after "bandwidth.", in capitals where it starts a round.
  std::string run(const std::function<StepReply(const std::string&, int)>& reply, double seconds_left = 1000) {
    const Strings names = {"bandwidth.read", "bandwidth.write"};
    const Plan plan{.benchmarks = names, .figures = names, .budget_seconds = 5, .max_seconds_each = 0.5};
    schedule.emplace(plan, names, now_seconds() + seconds_left);
    std::string order;
    std::map<std::string, int> counts;
    while (const auto step = schedule->step()) {
      const std::string letter = step->benchmark.substr(10, 1);
      order += step->starts_round ? uppercase(letter) : letter;
      schedule->record(reply(step->benchmark, counts[step->benchmark]++), 1);
    }
    return order;
  }

  std::optional<Schedule> schedule;
};

TEST_F(Rounds, AlternateWhileThereIsTime) {
  const auto steady = [](const std::string& name, int) { return answer(name); };
  EXPECT_EQ(run(steady), "RwRwRwRwRw");
  EXPECT_EQ(run(steady, 0), "Rw");
}

TEST_F(Rounds, GoOnForAFigureUntilItSettles) {
  const auto busy_at_first = [](const std::string& name, int round) {
    return answer(name, name == "bandwidth.write" && round < 4 ? Strings{flag::busy} : Strings{});
  };
  EXPECT_EQ(run(busy_at_first), "RwRwRwRwRwWW");
  EXPECT_THAT(schedule->entries().back().merged().findings.measurements.at(0).flags, IsEmpty());
}

TEST_F(Rounds, AreFollowedByEachProblemOnceWithTheirFiguresAsItsRoofline) {
  const Strings names = {"bandwidth.read", "bandwidth.write"};
  const Plan plan{.benchmarks = names,
                  .figures = names,
                  .problems = {{1, 1, 1}, {2, 2, 2}},
                  .budget_seconds = 5,
                  .max_seconds_each = 0.5};
  schedule.emplace(plan, names, now_seconds() + 1000);
  for (int step = 0; step < 10; ++step) schedule->record(answer(schedule->step().value().benchmark), 1);
  for (const int64_t side : {1, 2}) {
    const GemmStep product = schedule->step().value().product.value();
    EXPECT_EQ(product.problem.m, side);
    EXPECT_EQ(product.later.size(), 2 - side);
    ASSERT_EQ(product.roofline.size(), 1);
    EXPECT_EQ(product.roofline.front().subject.name, "bandwidth.read");
    schedule->record(answer("gemm"), 1);
  }
  EXPECT_FALSE(schedule->step());
  EXPECT_EQ(schedule->steps_done(), schedule->steps_planned());
}

TEST_F(Rounds, OneThatGoesWrongTakesTheFigureWithIt) {
  const std::string wrong = "word 7 differs";
  run([&](const std::string& name, int round) {
    if (round != 2) return answer(name);
    return name == "bandwidth.read"
               ? StepReply{.failure = StepFailure{SkipCause::wrong_result, wrong}}
               : StepReply{.findings = {.skipped = {{{.name = name}, SkipCause::wrong_result, wrong}}}};
  });
  const StepReply read = schedule->entries().front().merged();
  const StepReply write = schedule->entries().back().merged();
  EXPECT_EQ(read.failure.value().reason, wrong);
  EXPECT_EQ(write.findings.skipped.at(0).reason, wrong);
  EXPECT_EQ(read.findings.measurements.size() + write.findings.measurements.size(), 0);
}

}  // namespace
}  // namespace rigfit::test
