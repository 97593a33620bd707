#include <unistd.h>

#include <filesystem>

#include "model/profile.hpp"
#include "resolve/bed.hpp"
#include "resolve/job_rules.hpp"
#include "store/file_hashes.hpp"
#include "store/tuned_store.hpp"

namespace rigfit::test {
namespace {

class Lookup : public SettingsBed {
 protected:
  [[nodiscard]] Outcome look_up(const Strings& more = {}) const {
    Strings arguments = {"resolve", "my-app", "--host", folder.path("host.json"), "--format", "toml"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return rigfit(arguments);
  }
};

TEST_F(Lookup, GoesUpwardThenToTheUsersFolderAndStopsAtABrokenFile) {
  working_folder = parent_of(folder.write("a/b/c/my-app", "the program itself"));
  EXPECT_THAT(look_up().err, HasSubstr("no settings for 'my-app'"));
  folder.write("config/rigfit/my-app.toml", "defaults.n = 1");
  EXPECT_EQ(look_up().out, "n = 1\n");
  folder.write("a/config/gpu/my-app.toml", "defaults.n = 2");
  EXPECT_EQ(look_up().out, "n = 2\n");
  folder.write("a/b/config/gpu/my-app.toml", "defaults.n = 3" + device_class("x", "compute.n = '1 // (sm - 90)'"));
  EXPECT_THAT(look_up().err, HasSubstr("division by zero"));
  EXPECT_EQ(look_up().status, 2);
  folder.write("a/b/c/config/gpu/my-app.toml", "\ndefaults.n =");
  EXPECT_THAT(look_up().err, HasSubstr("c/config/gpu/my-app.toml:2: not valid TOML"));
  EXPECT_EQ(look_up().status, 2);
}

TEST_F(Lookup, TheSystemsFoldersComeInOrderAfterTheUsers) {
  variables["XDG_CONFIG_DIRS"] = "relative:" + folder.path("site") + ":" + folder.path("vendor");
  folder.write("relative/rigfit/my-app.toml", "defaults.n = 0");
  folder.write("vendor/rigfit/my-app.toml", "defaults.n = 1");
  EXPECT_EQ(look_up().out, "n = 1\n");
  folder.write("site/rigfit/my-app.toml", "defaults.n = 2");
  EXPECT_EQ(look_up().out, "n = 2\n");
  folder.write("config/rigfit/my-app.toml", "defaults.n = 3");
  EXPECT_EQ(look_up().out, "n = 3\n");
}

TEST_F(Lookup, AMissingOverrideFileIsAWarningUnlessStrictAndABrokenOneAnError) {
  folder.write("config/gpu/my-app.toml", "defaults.n = 1");
  variables["MY_APP_GPU_PROFILE"] = folder.path("gone.toml");
  EXPECT_EQ(look_up().out, "n = 1\n");
  EXPECT_THAT(look_up().err, ::testing::AllOf(HasSubstr("gone.toml"), HasSubstr("MY_APP_GPU_PROFILE")));
  EXPECT_EQ(look_up({"--strict"}).status, 2);
  variables["MY_APP_GPU_PROFILE"] = folder.write("text.toml", "n = 'many'");
  EXPECT_THAT(look_up().err, ::testing::AllOf(HasSubstr("text.toml:1"), HasSubstr("MY_APP_GPU_PROFILE")));
  EXPECT_EQ(look_up().status, 2);
}

TEST_F(Lookup, AStrangersFileIsIgnored) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can make another user's file";
  folder.write("config/rigfit/my-app.toml", "defaults.n = 1");
  ASSERT_EQ(::chown(folder.write("config/gpu/my-app.toml", "defaults.n = 2").c_str(), 4242, 4242), 0);
  EXPECT_EQ(look_up().out, "n = 1\n");
  EXPECT_THAT(look_up().err, HasSubstr("neither you nor root owns it"));
}

TEST_F(Lookup, TheEmbeddedCopyWithItsIncludesIsTheLastResort) {
  const Strings program = {parent_of(program_path) + "/embedded_trainer", "host.json"};
  EXPECT_EQ(run(program).out, "1024 from <embedded>/h100.toml\n");
  folder.write("config/gpu/trainer.toml", "defaults.training.batch_size = 8");
  EXPECT_THAT(run(program).out, ::testing::StartsWith("8 from /"));
  folder.write("config/gpu/trainer.toml", "broken");
  EXPECT_THAT(run(program).err, HasSubstr("trainer.toml:1"));
  EXPECT_EQ(run(program).out, "");
}

class Tuned : public SettingsBed {
 protected:
  void SetUp() override {
    NEED_STANDINS();
    use_machine("l4");
    host = decoded<Host>(rigfit({"probe", "--json"}).json());
    folder.write("job.toml", "app = 'chat'\n[command]\nrun = ['a']\n[gate]\ncontains = 'x'");
    folder.write("model.bin", "weights");
    folder.write("config/gpu/chat.toml", "[context]\nsize = 'small'\n[defaults]\nthreads = 1\nbatch = 1");
  }

  TunedResult put(const std::string& job, const std::string& values, const std::string& context = "{}") {
    TunedResult result{.stamp = Stamp::now(),
                       .app = "chat",
                       .job = job,
                       .backend = Backend::cuda,
                       .context = parse_json(context),
                       .values = parse_json(values),
                       .env = {{"THREADS", "{threads}"}}};
    result.hardware = Hardware::of(host, host.default_device());
    result.driver = host.driver_version(host.default_device(), result.backend);
    result.job_file = folder.path("job.toml");
    JobRules::of_file(result.job_file).record_in(result);
    FileHashes({}, {}, {}).examine(result.depends.emplace_back(Dependency{folder.path("model.bin")}));
    store.put(result);
    return result;
  }

  [[nodiscard]] Value chat(Strings more = {}) const {
    more.insert(more.begin(), {"resolve", "chat", "--json"});
    return rigfit(more).json();
  }

  Host host;
  TunedStore store{folder.path("home")};
};

TEST_F(Tuned, TheMostSpecificContextWinsAndBringsItsVariables) {
  put("general", R"({"threads": 2, "batch": 2})");
  put("large", R"({"threads": 8})", R"({"size": "large"})");
  EXPECT_EQ(json_line(chat().at("values")), R"({"batch":2,"threads":2})");
  const Value large = chat({"--context", "size=large"});
  EXPECT_EQ(json_line(large.at("values")), R"({"batch":1,"threads":8})");
  EXPECT_EQ(large.at("env").at("THREADS"), Value("8"));
  EXPECT_EQ(chat({"--set", "threads=3"}).at("env").at("THREADS"), Value("3"));
  std::filesystem::remove(folder.path("config/gpu/chat.toml"));
  EXPECT_EQ(chat({"--context", "size=large"}).at("sources").at("threads").at("level"), Value("tuned"));
}

TEST_F(Tuned, OtherHardwareAnotherBackEndOrASavedHostGetsNone) {
  put("job", R"({"threads": 2})");
  EXPECT_EQ(chat({"--backend", "vulkan"}).at("values").at("threads"), Value(1));
  EXPECT_EQ(chat({"--host", folder.write("h.json", json_document(encode(host)))}).at("values").at("threads"), Value(1));
  use_machine("t4");
  EXPECT_THAT(skipped(chat({"--explain", "--fresh"})), ElementsAre(HasSubstr("tuned where name is \"NVIDIA L4\"")));
}

TEST_F(Tuned, AStaleResultNamesWhatChanged) {
  TunedResult result = put("job", R"({"threads": 2})");
  folder.write("model.bin", "weights");
  folder.write("job.toml",
               "# reordered, with a new space\ngate.contains = 'x'\ncommand.run = ['a']\nspace.threads = [1, 2]");
  EXPECT_THAT(skipped(chat()), IsEmpty());
  folder.write("model.bin", "WEIGHTS");
  folder.write("job.toml", "command.run = ['b']");
  result.driver = "535.1";
  store.put(result);
  const Value found = chat();
  EXPECT_EQ(found.at("values").at("threads"), Value(1));
  for (const char* change : {"from 535.1 to 550.90.07", "the command in", "the gate in", "model.bin changed"})
    EXPECT_THAT(skipped(found).at(0), HasSubstr(change));
}

TEST_F(Tuned, AFileOfTheSameSizeAndTimeMayStillDiffer) {
  put("job", R"({"threads": 2})");
  const auto time = std::filesystem::last_write_time(folder.path("model.bin"));
  std::filesystem::last_write_time(folder.write("model.bin", "WEIGHTS"), time);
  EXPECT_THAT(skipped(chat()), ElementsAre(HasSubstr("model.bin changed")));
}

TEST_F(Tuned, CanBeListedShownAndRemovedAroundADamagedOne) {
  const TunedResult kept = put("kept", R"({"threads": 2})");
  const TunedResult other = put("other", R"({"threads": 2})");
  save_atomically(parent_of(store.path_of(kept)) + "/bad.json", "{");
  EXPECT_THAT(rigfit({"resolve", "chat"}).err, HasSubstr("bad.json:1: not valid JSON"));
  EXPECT_THAT(rigfit({"tuned", "show", kept.id()}).out, ::testing::AllOf(HasSubstr("threads=2"), HasSubstr("fresh")));
  EXPECT_EQ(rigfit({"tuned", "remove", other.id(), "typo"}).status, 2);
  EXPECT_EQ(rigfit({"tuned", "list", "--json"}).json().at("results").items().size(), 2);
  EXPECT_EQ(rigfit({"tuned", "remove", other.id()}).status, 0);
  EXPECT_THAT(rigfit({"tuned", "list", "chat"}).out, ::testing::AllOf(HasSubstr("kept"), Not(HasSubstr(other.id()))));
}

TEST_F(Tuned, MeasuredReadsTheUnflaggedFiguresOfThisMachinesSavedProfile) {
  folder.write("m.toml",
               "defaults.fast = false" + device_class("m", "when = \"measured('compute.fp32') > 1\"\nset.fast = true"));
  const Strings command = {"resolve", "m.toml", "--device", "cpu", "--format", "toml"};
  EXPECT_EQ(rigfit(command).out, "fast = false\n");
  ASSERT_EQ(rigfit({"profile", "--device", "cpu", "--only", "compute.fp32", "--budget", "50ms"}).status, 0);
  const std::string profiles = variables.at("RIGFIT_HOME") + "/profiles/";
  Strings names = list_folder(profiles);
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".json"); });
  const std::string path = profiles + names.at(0);
  Profile saved = load_profile(path);
  for (const Strings& flags : {Strings{}, Strings{flag::busy}, Strings{flag::noisy}}) {
    saved.measurements.at(0).flags = flags;
    save_atomically(path, json_document(encode(saved)));
    EXPECT_EQ(rigfit(command).out, flags.empty() ? "fast = true\n" : "fast = false\n");
  }
}

}  // namespace
}  // namespace rigfit::test
