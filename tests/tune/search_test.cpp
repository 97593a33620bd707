#include <cmath>
#include <limits>
#include <numbers>
#include <set>

#include "base/statistics.hpp"
#include "base/toml.hpp"
#include "support/support.hpp"
#include "tune/job.hpp"
#include "tune/replay.hpp"

namespace rigfit::tune {
namespace {

using namespace test;

class Simulated final : public Runner {
 public:
  explicit Simulated(std::function<std::optional<double>(const Value&)> seconds) : seconds_(std::move(seconds)) {}
  Trial run(const Value& config, std::optional<double> /*best*/) override {
    const auto value = seconds_(config);
    return {config, value, value ? TrialStatus::ok : TrialStatus::wrong};
  }

 private:
  std::function<std::optional<double>(const Value&)> seconds_;
};

Job job_with(const std::string& text) {
  return read_job(parse_toml("command.run = ['true']\n" + text), "job.toml", {});
}

Strings configs_of(const Tuning& tuning) {
  Strings all;
  for (const Trial& trial : tuning.trials) all.push_back(config_text(trial.config));
  return all;
}

double bowl(const Value& config) {
  double sum = 1;
  for (const Value::Member& parameter : config.members()) sum += std::pow((parameter.value.number() - 700) / 100, 2);
  return sum;
}

const std::string vast =
    "[space]\na = {from = 1, to = 1000}\nb = {from = 1, to = 1000}\nc = {from = 1, to = 1000}\nd = {from = 1, to = "
    "1000}\n"
    "[search]\nconstraints = ['a % 10 == 0', 'b != c']";

// The search is random, so its quality is judged by the median over several seeds.
double median_over_seeds(const std::function<double(int64_t seed)>& outcome) {
  std::vector<double> outcomes;
  for (int64_t seed = 1; seed <= 7; ++seed) outcomes.push_back(outcome(seed));
  return estimate_median(outcomes).median;
}

// How far the best of that many random points is from the bottom of the bowl.
double random_search_excess(const Space& space, int trials, int64_t seed) {
  Random random(seed);
  double best = std::numeric_limits<double>::infinity();
  for (int i = 0; i < trials; ++i) best = std::min(best, bowl(space.config_at(space.draw(random, 1000).value())));
  return best - 1;
}

double excess_after(const Tuning& tuning, size_t trials) {
  double best = std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < trials; ++i) best = std::min(best, tuning.trials.at(i).value.value());
  return best - 1;
}

TEST(Search, ComesFarCloserThanRandomSearch) {
  const Job job = job_with(vast);
  Simulated device(bowl);
  const double searched = median_over_seeds([&](int64_t seed) {
    return excess_after(run_tuning(job.space, device, {.budget = 120, .seed = seed, .is_noisy = false}), 120);
  });
  const double drawn = median_over_seeds([&](int64_t seed) { return random_search_excess(job.space, 120, seed); });
  EXPECT_LT(searched, drawn / 4);
}

TEST(Search, ATrillionPointsAreSearchedWithoutRepeatsAndAlikeForOneSeed) {
  const Job job = job_with(vast);
  Simulated device(bowl);
  const Tuning tuning = run_tuning(job.space, device, {.budget = 120, .seed = 1, .is_noisy = false});
  const Strings tried = configs_of(tuning);
  EXPECT_EQ(std::set(tried.begin(), tried.end()).size(), 120);
  for (const Trial& trial : tuning.trials) EXPECT_EQ(trial.config.at("a").integer() % 10, 0);
  EXPECT_EQ(configs_of(run_tuning(job.space, device, {.budget = 120, .seed = 1, .is_noisy = false})), tried);
  EXPECT_NE(configs_of(run_tuning(job.space, device, {.budget = 120, .seed = 2, .is_noisy = false})), tried);

  Simulated slower([](const Value& config) { return 3 * bowl(config); });
  const Tuning warm = run_tuning(job.space, slower, {.budget = 2, .is_noisy = false, .prior = tuning});
  EXPECT_EQ(warm.trials[0].config, tuning.best->config);
  EXPECT_DOUBLE_EQ(*warm.best->value, 3 * *tuning.best->value);
}

// Past 256 trials the model is fitted only now and then, which must not stall the search.
TEST(Search, ALongSearchOfATrillionPointsKeepsClosingIn) {
  const Job job = job_with(vast);
  Simulated device(bowl);
  const double share_left = median_over_seeds([&](int64_t seed) {
    const Tuning tuning = run_tuning(job.space, device, {.budget = 700, .seed = seed, .is_noisy = false});
    const Strings tried = configs_of(tuning);
    EXPECT_EQ(std::set(tried.begin(), tried.end()).size(), 700);
    return excess_after(tuning, 700) / std::max(excess_after(tuning, 256), 1e-9);
  });
  EXPECT_LT(share_left, 0.5);
}

// 317 of the 6,400 points lie within 10 of the best, so 800 random trials would meet 40 of them.
TEST(Search, ALongSearchGoesOnFindingGoodConfigurations) {
  const Job job = job_with("[space]\na = {from = 660, to = 739}\nb = {from = 660, to = 739}");
  Simulated device(bowl);
  const double found = median_over_seeds([&](int64_t seed) {
    const Tuning tuning = run_tuning(job.space, device, {.budget = 800, .seed = seed, .is_noisy = false});
    const auto is_near_best = [](const Trial& trial) { return trial.value < 1.01005; };
    return static_cast<double>(std::count_if(tuning.trials.begin(), tuning.trials.end(), is_near_best));
  });
  EXPECT_GT(found, 256);  // which the trials before the model's limit cannot reach alone
}

// The figures differ by a thousandth at most. Of the 4,800 points, 14 lie within 1.5 of the best, so it is
// unlikely that most seeds meet one by chance in 80 trials.
TEST(Search, FailuresDoNotHideSmallDifferences) {
  const Job job = job_with("[space]\na = {from = 670, to = 709}\nb = {from = 690, to = 729}\nc = [699, 700, 702]");
  Simulated device([](const Value& config) {
    return config.at("b").integer() > 720 ? std::nullopt : std::optional(1 + bowl(config) / 100);
  });
  const double best = median_over_seeds([&](int64_t seed) {
    return run_tuning(job.space, device, {.budget = 80, .seed = seed, .is_noisy = false}).best.value().value.value();
  });
  EXPECT_LT(best, 1.0100025);
}

TEST(Search, ASmallSpaceIsExhaustedWithItsConditionsAndConstraints) {
  const Job job = job_with(
      "[space]\nmode = ['a', 'b']\ntile = {from = 2, to = 8, factor = 2, when = \"mode == 'b'\"}\nrate = {from = 0.1, "
      "to = 0.3, step = 0.2}\n"
      "[search]\nconstraints = ['tile != 4', 'rate > 0.2']");
  Simulated device([](const Value&) { return std::nullopt; });
  const Tuning tuning = run_tuning(job.space, device, {});
  EXPECT_THAT(configs_of(tuning), ElementsAre("mode=a rate=0.3", "mode=b tile=2 rate=0.3", "mode=b tile=8 rate=0.3"));
  EXPECT_EQ(tuning.verdict, TuningVerdict::none_passed);
}

TEST(Search, GoesOnPastTheModelsCapacityAndAroundFailures) {
  const Job job = job_with("[space]\na = {from = 680, to = 709}\nb = {from = 690, to = 709}");
  Simulated device([](const Value& config) {
    return config.at("a").integer() % 3 == 1 ? std::optional(bowl(config)) : std::nullopt;
  });
  const Tuning tuning = run_tuning(job.space, device, {.budget = 450, .is_noisy = false});
  const Strings tried = configs_of(tuning);
  EXPECT_EQ(std::set(tried.begin(), tried.end()).size(), 450);
  EXPECT_EQ(tuning.best->value, 1);
}

// Twenty candidates under noise, of which number 7 is `speedup` times as fast as the rest.
double share_improved(double speedup, double noise = 0.05) {
  const Job job = job_with("space.n = {from = 0, to = 19}");
  constexpr int runs = 400;
  int improved = 0;
  for (int seed = 0; seed < runs; ++seed) {
    Random random(seed);
    Simulated device([&](const Value& config) {
      const double radius = std::sqrt(-2 * std::log(1 - random.between(0, 1)));
      return std::exp(noise * radius * std::cos(random.between(0, 2 * std::numbers::pi))) /
             (config.at("n") == Value(7) ? speedup : 1);
    });
    const Tuning tuning = run_tuning(job.space, device, {.baseline = parse_json(R"({"n": 0})")});
    improved +=
        tuning.verdict == TuningVerdict::improved && (speedup == 1 || tuning.best->config.at("n") == Value(7)) ? 1 : 0;
  }
  std::cout << "speedup " << speedup << ": improved in " << improved << " of " << runs << " runs\n";
  return static_cast<double>(improved) / runs;
}

TEST(Noise, EqualCandidatesAreRarelyCalledImproved) {
  EXPECT_LE(share_improved(1), 0.025);
  EXPECT_LE(share_improved(1, 0.3), 0.025);
}
TEST(Noise, ATrueGainOfATenthIsFound) { EXPECT_GE(share_improved(1.1), 0.9); }

TEST(Noise, ACandidateThatIsOnlySometimesRightNeverWins) {
  const Job job = job_with("space.n = [1, 2, 3]");
  int calls = 0;
  Simulated device([&](const Value& config) {
    return config.at("n") == Value(1) && ++calls == 4 ? std::nullopt : std::optional(config.at("n").number());
  });
  const Tuning tuning = run_tuning(job.space, device, {.baseline = parse_json(R"({"n": 3})")});
  EXPECT_EQ(config_text(tuning.best->config), "n=2");
  EXPECT_EQ(tuning.trials[1].status, TrialStatus::wrong);
}

std::string replayed(const std::string& table) {
  const Folder folder;
  try {
    Replay replay(folder.write("t.csv", table));
    return json_line(encode(run_tuning(replay.space(), replay, {.is_noisy = false}).trials));
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Replay, ASpreadsheetsTableReadsLikeACleanOne) {
  const std::string clean = replayed("size,rate,mode,time_ms\n1024,0.5,a,1500.5\n16,0.25,b,\n");
  EXPECT_THAT(clean, ::testing::AllOf(
                         HasSubstr(R"({"config":{"size":1024,"rate":0.5,"mode":"a"},"value":1.5005,"status":"ok"})"),
                         HasSubstr("crashed")));
  for (const char* saved :
       {"\xef\xbb\xbfResults, by "
        "time_ms;;;\r\n;;;\r\nsize;rate;mode;Time_ms;\r\n1024;0,5;a;1.500,5;\r\n\r\n16,0;0,25;b;;\r\n;;;\r\n",
        "size, rate, mode, time_ms\n\"1024\",\"0,5\",a,\"1,500.5\"\n16,\"0,25\",b\n",
        "size\trate\tmode\ttime_ms\n1024\t0.5\ta\t1500.5\n16\t0.25\tb\t\n"}) {
    EXPECT_EQ(replayed(saved), clean);
  }
  const std::map<std::string, std::string> bad = {{"a,time_ms\n1,fast\n", "t.csv:2: time_ms is 'fast'"},
                                                  {"a,time_ms\n1,2\n1,3\n", "t.csv:3: an earlier row"},
                                                  {"a,time_ms\n1,\"1,234\"\n", "a thousand or a fraction"},
                                                  {"a,time_ms\n1,2,5\n", "column without a name"},
                                                  {"a,b\n1,2\n", "no header row"},
                                                  {"a,time_ms\n", "no rows"}};
  for (const auto& [table, message] : bad) EXPECT_THAT(replayed(table), HasSubstr(message));
}

}  // namespace
}  // namespace rigfit::tune
