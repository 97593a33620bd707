#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/format.hpp"
#include "model/tuning.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

using ::testing::AllOf;

class TuneCommand : public ::testing::Test, public Session {
 protected:
  // The program is a script with the value of `n` as $1. It logs each run, and a smaller `n` is better.
  void job(const std::string& script, const std::string& more = "", const std::string& values = "[1, 2, 3]") {
    const std::string text = "#!/bin/sh\necho $1 >>runs\necho t=$1\n" + script + "\n";
    if (try_read_file(folder.path("app")) != text)
      std::filesystem::permissions(folder.write("app", text), std::filesystem::perms::owner_all);
    folder.write("job.toml", formatted("app = 'demo'\nspace.n = {}\nbaseline.n = 3\nmetric.regex = "
                                       "'^t=(\\S+)'\ncommand.run = ['./app', '{{n}}']\n{}",
                                       values, more));
  }

  [[nodiscard]] Tuning tune(Strings more = {}) const {
    more.insert(more.begin(), {"tune", "job.toml", "--json"});
    const Outcome outcome = rigfit(more);
    EXPECT_LE(outcome.status, 1) << outcome.err;
    return decoded<Tuning>(outcome.json());
  }

  // Of n = 3, 1, 2 and so on.
  [[nodiscard]] std::string statuses() const {
    Strings all;
    for (const Trial& trial : tune().trials) all.push_back(name_of(trial.status));
    return join(all, " ");
  }

  [[nodiscard]] Strings take_runs() const {
    Strings runs = words(try_read_file(folder.path("runs")).value_or(""));
    folder.write("runs", "");
    return runs;
  }

  [[nodiscard]] bool survivors_end() const {
    const auto alive = [&] {
      const Strings ids = words(read_file(folder.path("pids")));
      return std::any_of(ids.begin(), ids.end(), [](const std::string& id) {
        return !contains(try_read_file("/proc/" + id + "/status").value_or("zombie"), "zombie");
      });
    };
    for (int tries = 0; tries < 1000 && alive(); ++tries) ::usleep(10'000);
    return !alive();
  }
};

TEST_F(TuneCommand, TheWinnerIsStoredAndServedWithItsVariables) {
  job("", "command.env.N = 'n{n}'", "[{value = 1, env = {EXTRA = '{{x}}'}, args = ['--fast']}, 2, 3]");
  const Tuning tuning = tune();
  EXPECT_EQ(tuning.verdict, TuningVerdict::improved);
  EXPECT_NEAR(tuning.gain->low, 2, 1e-9);
  EXPECT_EQ(tuning.apply, "rigfit exec demo -- ./app '{n}' --fast");
  EXPECT_EQ(rigfit({"exec", "demo", "--", "sh", "-c", "echo {n} $N $EXTRA"}).out, "1 n1 {x}\n");
  EXPECT_THAT(rigfit({"tune", "job.toml"}).out, HasSubstr("only the exit status was checked"));
  EXPECT_EQ(rigfit({"check", "job.toml"}).out, "job.toml: ok (job)\n");
}

TEST_F(TuneCommand, EachGateStopsAFastWrongCandidate) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[ $1 = 1 ] || echo Paris", "gate.contains = 'Paris'"},
      {"[ $1 = 1 ] || echo id $1 123", R"(gate.regex = '^id {n} \d{3}$')"},
      {"[ $1 = 1 ] && echo using 10 >&2 || echo using $1 >&2", "gate.proof = 'using {n}'"},
      {"[ $1 = 1 ] && printf '\\376' || printf '\\377'", "gate.same_output = true"},
      {"[ $1 = 1 ] && echo fp32 nan || echo fp32 1.000$1", "gate.numbers.rtol = 1e-3"},
      {"[ $1 = 1 ] && echo 1.5 12345679abc || echo 1.500$1 12345678abc", "gate.numbers.rtol = 1e-3"},
      {"case $1 in 1) echo 0,05 0,100000;; 2) echo 0,5 0,099999;; *) echo 0,5 0,100000;; esac",
       "gate.numbers.rtol = 1e-3"},
      {"[ $1 = 1 ] && printf 1aaaaaaa >o || printf 2aaaaaaa >o",
       "gate = {file = 'o', file_type = 'i64', tolerance.atol = 0}"},
      {"[ $1 = 1 ] || echo 5.000$1 >out.txt", "gate = {file = 'out.txt', tolerance.atol = 1e-3}"},
      {"[ $1 = 1 ] && printf 'a\\0\\1A' >o || printf $1'\\0\\0A' >o",
       "gate = {file = 'o', file_type = 'f32', tolerance.rtol = 1e-5}"},
      {"", "gate.checker = ['grep', '-v', 't=1']"}};
  for (const auto& [script, gate] : cases) {
    job(script, gate);
    EXPECT_EQ(statuses(), "ok wrong ok") << gate;
    EXPECT_EQ(config_text(tune().best->config), "n=2");
  }
}

TEST_F(TuneCommand, EveryKindOfFailureIsDataAndNothingSurvives) {
  job("setsid sleep 600 & echo $! >>pids\ncase $1 in 1) exit 9;; 2) sleep 600;; 4) echo t=nan;; 5) echo p99=80;; 6) "
      "yes;; esac",
      "command.timeout = '2s'\nlimit = {regex = '(?:^t|p99)=(\\d+)', max = 50}", "[1, 2, 3, 4, 5, 6]");
  EXPECT_EQ(statuses(), "ok crashed timeout wrong over_limit timeout");
  EXPECT_EQ(tune().verdict, TuningVerdict::baseline_kept);
  EXPECT_THAT(rigfit({"tune", "job.toml"}).out, HasSubstr("| t=nan"));
  EXPECT_TRUE(survivors_end());
}

TEST_F(TuneCommand, ResumesAfterAnyEndAndRepeatsNoFinishedTrial) {
  for (const int signal : {SIGINT, SIGKILL}) {
    std::filesystem::remove_all(folder.path("home"));
    job("if [ $1 = 2 ] && [ -e trap ]; then rm trap; echo $$ >>pids; echo stuck >>.stderr; exec sleep 600; fi");
    folder.write("trap", "");
    EXPECT_EQ(run({program_path, "tune", "job.toml", "--quiet"}, "stuck", signal).status,
              signal == SIGINT ? 130 : 1000 + SIGKILL);
    EXPECT_TRUE(survivors_end());
    EXPECT_THAT(take_runs(), ElementsAre("3", "1", "2"));
    EXPECT_EQ(statuses(), "ok ok ok");
    EXPECT_EQ(take_runs().front(), "2");
  }
  const std::string journal =
      folder.path("home/journals/" + list_folder(folder.path("home/journals")).at(0) + "/journal.jsonl");
  append_durably(journal, "{\"torn");
  EXPECT_EQ(statuses(), "ok ok ok");
  EXPECT_THAT(take_runs(), IsEmpty());
}

TEST_F(TuneCommand, AnEditedSpaceKeepsItsTrialsAndAChangedGateOrFileDoesNot) {
  const std::string depends = "depends = ['data']\n";
  folder.write("data", "one");
  job("", depends);
  EXPECT_EQ(statuses(), "ok ok ok");
  job("", depends, "[9, 3, 2, 1]");
  folder.write("runs", "");
  EXPECT_EQ(statuses(), "ok ok ok ok");
  EXPECT_THAT(take_runs(), AllOf(Contains("9"), Not(Contains("2"))));
  folder.write("data", "two!");
  EXPECT_THAT(rigfit({"resolve", "demo"}).out, HasSubstr("data changed"));
  EXPECT_EQ(statuses(), "ok ok ok ok");
  EXPECT_THAT(take_runs(), Contains("2"));
  job("", depends + "gate.contains = 't'");
  EXPECT_EQ(statuses(), "ok ok ok");
  EXPECT_THAT(take_runs(), Contains("2"));
}

TEST_F(TuneCommand, AServerIsStartedForEachTrialAndMeasuredByAClient) {
  folder.write("job.toml", R"(space.n = [1, 2, 3]
[server]
run = ["sh", "-c", "echo $$ >>pids; [ {n} = 3 ] && exit 1; echo '{{\"r\": [{n}]}}' >state-{port}; echo listening; exec sleep 600"]
ready = "^listening"
[command]
run = ["sh", "-c", "echo '[log] asking'; cat state-{port}"]
[metric]
json = "/r/0"
goal = "max")");
  EXPECT_EQ(statuses(), "ok ok crashed");
  EXPECT_EQ(tune().verdict, TuningVerdict::best_found);
  EXPECT_EQ(tune().best->value, 2);
  EXPECT_TRUE(survivors_end());
}

TEST_F(TuneCommand, TheOneLineFormTimesACommandAndStopsAHopelessRunEarly) {
  const auto tuning = decoded<Tuning>(rigfit({"tune", "--json", "-p", "s=0,50", "--", "sleep", "{s}"}).json());
  EXPECT_EQ(tuning.best->config.at("s"), Value(0));
  EXPECT_THAT(tuning.trials.at(1).reason, HasSubstr("stopped early"));
  EXPECT_EQ(rigfit({"tune", "-p", "n=1..3", "--", "false"}).status, 1);
}

TEST_F(TuneCommand, TrialsArePinnedAndSelectPrefersTheMeasuredRuntime) {
  NEED_STANDINS();
  use_machine("rtx4060ti-x2");
  folder.write("m.toml",
               "app = 'demo'\nruntime = [{id = 'gpu', backend = 'cuda'}, {id = 'plain', backend = 'cpu'}, {id = 'amd', "
               "backend = 'hip'}]");
  const std::string text = R"(app = "demo"
space.build = { manifest = "m.toml" }
command.run = ["sh", "-c", "echo mask=$CUDA_VISIBLE_DEVICES | wc -c"]
metric.regex = '\d+')";
  folder.write("job.toml", text);
  const Tuning tuning = tune();
  ASSERT_EQ(tuning.trials.size(), 2);
  EXPECT_EQ(tuning.trials[0].value, 46);
  EXPECT_THAT(rigfit({"select", "m.toml"}).out, AllOf(HasSubstr("Load plain"), HasSubstr("won a tuning job")));
  folder.write("job.toml", text + "\ngate.contains = '6'");
  EXPECT_THAT(rigfit({"select", "m.toml"}).out, HasSubstr("Load gpu"));
}

TEST_F(TuneCommand, BadJobsAreRefusedBeforeTheSearch) {
  const std::map<std::string, std::string> cases = {
      {"gate.contains = '{m}'", "job.toml:6: unknown placeholder 'm'"},
      {"search.constraints = ['n > 0', 'n > 5']", "satisfies this constraint; in one, n > 5 is false"},
      {"search.constraints = ['n < 2', 'n > 2']", "these constraints together"},
      {"search.constraints = ['n > \"a\"']", "cannot order"},
      {"space.m = []", "job.toml:6: the space is empty"},
      {"gate.regex = '('", "not a valid regular expression"},
      {"gate.checker = ['./gone']", "./gone is missing"},
      {"gate.contains = 'Paris'", "the baseline (n=3) fails its own checks"}};
  for (const auto& [line, message] : cases) {
    job("", line);
    const Outcome refused = rigfit({"tune", "job.toml"});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(message));
    EXPECT_THAT(take_runs(), Not(Contains("1")));
  }
}

TEST_F(TuneCommand, RecordsArePromotedAndExported) {
  job("", "context.size = 'big'");
  Tuning record = tune();
  const auto on = [&](const std::string& arch, double gain) {
    record.hardware = Hardware{"Card " + arch, arch, 8};
    record.gain->value = gain;
    return folder.write(arch + ".json", json_document(encode(record)));
  };
  const std::string own = folder.write("own.json", json_document(encode(record)));
  EXPECT_THAT(rigfit({"promote", on("sm_80", 0.2), on("sm_86", 0.04)}).out, Not(HasSubstr("[[class]]")));
  ASSERT_EQ(rigfit({"promote", own, "sm_80.json", "sm_86.json", on("sm_90", 0.05), "--out", "other.toml"}).status, 0);
  EXPECT_THAT(read_file(folder.path("other.toml")), HasSubstr("arch in ['sm_80', 'sm_90'] and size == 'big'"));
  EXPECT_EQ(rigfit({"tuned", "remove", "demo"}).status, 0);
  EXPECT_EQ(rigfit({"resolve", "other.toml", "--json"}).json().at("sources").at("n").at("level"), Value("recipe"));
  EXPECT_EQ(rigfit({"export", own, "--to", "t4"}).json().at("results").items().at(1).at("configuration").at("n"),
            Value(1));
}

TEST_F(TuneCommand, TheExamplesAreValidAndSortingAsTextNeverWins) {
  const std::string examples = std::string(source_folder) + "/examples/";
  EXPECT_EQ(rigfit({"check", examples + "llama-cpp/job.toml"}).status, 0);
  const auto tuning = decoded<Tuning>(rigfit({"tune", examples + "sort/job.toml", "--json"}).json());
  for (const Trial& trial : tuning.trials) EXPECT_FALSE(trial.passed() && trial.config.at("order") == Value("text"));
  EXPECT_EQ(tuning.trials.size(), 12);
}

}  // namespace
}  // namespace rigfit::test
