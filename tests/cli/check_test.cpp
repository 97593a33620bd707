#include "resolve/bed.hpp"

namespace rigfit::test {
namespace {

class Check : public SettingsBed {
 protected:
  [[nodiscard]] Outcome check(const std::string& entries) const {
    folder.write("app.toml", "[context]\nbatch = 1\n[defaults]\ntraining.size = 1\nrate = 0.5\n" + entries);
    return rigfit({"check", "app.toml"});
  }
};

TEST_F(Check, ReportsEveryFindingInOneRun) {
  const Outcome outcome = check(
      device_class("a", "wehn = 'true'") + device_class("b", "when = 'bach > 1'") +
      device_class("c", "include = 'gone.toml'") +
      device_class("d", "when = 'sm > 1'\nset.trainig.size = 2\nset.rate = 'fast'") +
      device_class("e", "when = \"kind == 'discreet' or measured('compute.fp33') > 1\"\ncompute.rate = 'sm > 1'"));
  EXPECT_EQ(outcome.status, 1);
  for (const char* finding :
       {"app.toml:9: unknown key 'wehn'; did you mean 'when'?", "did you mean 'batch'?", "cannot include gone.toml",
        "did you mean 'training.size'?", "here it is text, but at app.toml:5 it is a number", "here it is a boolean",
        "did you mean 'discrete'?", "unknown benchmark 'compute.fp33'"}) {
    EXPECT_THAT(outcome.out, HasSubstr(finding));
  }
}

TEST_F(Check, KnowsEachEnergyFigureByName) {
  const auto asking = [&](const std::string& name) {
    return check(device_class("a", "when = \"measured('" + name + "') > 1\"\nset.rate = 1"));
  };
  EXPECT_EQ(asking("energy.read").status, 0);
  EXPECT_THAT(asking("energy.nonsense").out, HasSubstr("unknown benchmark 'energy.nonsense'"));
}

TEST_F(Check, FindsEntriesThatCanNeverWin) {
  const auto pair = [](const std::string& first, const std::string& second) {
    return device_class("first", "when = \"" + first + "\"\nset.rate = 1") +
           device_class("late", "when = \"" + second + "\"\nset.rate = 2");
  };
  const std::string guard = "[[guard]]\nname = 'g'\nkey = 'rate'\nrequire = ";
  for (const std::string& entries :
       {pair("sm >= 80", "sm >= 90 and batch > 1"), pair("model('RTX 4060')", "model('RTX 4060 Ti')"),
        pair("true", "partition"), pair("partition", "sm > 90 and sm < 80"),
        recipe("first", "set.rate = 1") + recipe("late", "set.rate = 2\nset.training.size = 2"),
        recipe("late", "when = \"model('A100')\"\nset.rate = 2"),
        device_class("late", "set.rate = 2") + guard + "'value < 2'"}) {
    EXPECT_THAT(check(entries).out, HasSubstr("'late' can never win")) << entries;
  }
  for (const std::string& entries : {pair("sm >= 90", "sm >= 80"), pair("true", "true") + "set.training.size = 2",
                                     pair("true", "true") + guard + "'value != 1 or batch > 1'"}) {
    EXPECT_EQ(check(entries).out, "app.toml: ok (settings)\n") << entries;
  }
}

TEST_F(Check, KnowsEachKindOfFileAndTabulatesHosts) {
  working_folder = std::string(source_folder) + "/examples";
  const Outcome outcome =
      rigfit({"check", "runtimes/manifest.toml", "hosts/h100-x8.json", "trainer/config/gpu/h100.toml",
              "trainer/config/gpu/trainer.toml", "--hosts", "hosts"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  for (const char* pattern :
       {"ok .manifest.", "ok .host.", "ok .plain values.", "h100-x8.json +NVIDIA H100 80GB HBM3 +class h100 .* 1024 ",
        "macbook-m3.json +Apple M3 +default .* 256 "}) {
    EXPECT_THAT(outcome.out, ::testing::ContainsRegex(pattern));
  }
  EXPECT_EQ(rigfit({"check", "nothing.toml"}).status, 2);
}

}  // namespace
}  // namespace rigfit::test
