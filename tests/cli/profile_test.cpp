#include <csignal>

#include "backends/cpu/executor.hpp"
#include "model/profile.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

using ::testing::AllOf;

class ProfileCommand : public ::testing::Test, public Session {
 protected:
  [[nodiscard]] Outcome quick(Strings arguments) const {
    arguments.insert(arguments.begin(), {"profile", "--budget", "100ms"});
    return rigfit(arguments);
  }
};

TEST_F(ProfileCommand, MeasuresTheCpuAndStoresWhatItPrints) {
  const Outcome run = quick({"--json", "--out", "out/p.json"});
  ASSERT_EQ(run.status, 0) << run.err;
  const auto profile = decoded<Profile>(run.json());
  Strings names;
  for (const Measurement& figure : profile.measurements) names.push_back(figure.subject.name);
  EXPECT_THAT(names, ElementsAre("compute.fp32", "compute.fp64", "bandwidth.read", "bandwidth.write", "bandwidth.copy",
                                 "bandwidth.triad"));
  EXPECT_EQ(profile.recommendation->device, "cpu");
  EXPECT_EQ(read_file(folder.path("out/p.json")), run.out);
  EXPECT_EQ(rigfit({"profile", "--show", "--json"}).json().at("measurements"), run.json().at("measurements"));
  EXPECT_THAT(rigfit({"profile", "--show"}).out,
              AllOf(HasSubstr("GFLOP/s"), HasSubstr("±"), HasSubstr("through the cpu back end")));
}

TEST_F(ProfileCommand, ShowingNothingIsANegativeAnswer) { EXPECT_EQ(rigfit({"profile", "--show"}).status, 1); }

TEST_F(ProfileCommand, SoftwareDevicesAreMeasuredOnlyOnRequest) {
  use_real_drivers();
  for (const std::string backend : {"opencl", "vulkan"}) {
    const Outcome run = quick({"--json", "--backend", backend, "--only", "launch.enqueue"});
    NEED(!run.json().at("measurements").items().empty(), "a driver for " + backend);
    EXPECT_EQ(run.json().at("measurements").items()[0].at("backend"), Value(backend));
    EXPECT_THAT(run.json().at("skipped").items(), IsEmpty());
  }
  const auto profile = decoded<Profile>(quick({"--json", "--only", "compute.fp32"}).json());
  for (const Measurement& figure : profile.measurements)
    EXPECT_NE(profile.host.find(figure.subject.device)->kind, DeviceKind::software);
}

TEST_F(ProfileCommand, FollowsTheAffinityMaskAndAForcedInstructionSet) {
  variables["RIGFIT_CPU_ISA"] = runnable_instruction_sets().back();
  const Outcome one = run({"taskset", "-c", std::to_string(sched_getcpu()), program_path, "profile", "--only",
                           "compute.fp32", "--budget", "100ms"});
  EXPECT_THAT(one.out, HasSubstr(runnable_instruction_sets().back() + " on 1 pinned thread\n"));
}

TEST_F(ProfileCommand, ABusyMachineIsFlaggedWithAdvice) {
  const std::string script = R"(for i in 1 2 3; do timeout 60 sh -c 'while :; do :; done' & jobs="$jobs $!"; done
                                "$0" profile --only compute.fp32; kill $jobs)";
  EXPECT_THAT(run({"taskset", "-c", std::to_string(sched_getcpu()), "sh", "-c", script, program_path}).out,
              HasSubstr("busy: other programs"));
}

TEST_F(ProfileCommand, BadUsageGivesStatusTwoAndTheNearestName) {
  const std::vector<std::pair<Strings, std::string>> cases = {
      {{"profil"}, "'profile'"},
      {{"profile", "--bakend", "cpu"}, "'--backend'"},
      {{"profile", "--backend", "vulcan"}, "'vulkan'"},
      {{"profile", "--only", "compute.fp23"}, "did you mean 'compute.fp"},
      {{"profile", "--only", "bandwidth"}, "'bandwidth.*'"},
      {{"profile", "--device", "cpo"}, "'cpu'"},
      {{"profile", "--device", "99"}, "(cpu)"},
      {{"profile", "--budget", "soon"}, "--budget: 'soon' is not a duration"},
      {{"profile", "--out", "."}, "is a folder"},
      {{"profile", "--only"}, "--only"}};
  for (const auto& [arguments, hint] : cases) {
    const Outcome refused = rigfit(arguments);
    EXPECT_EQ(refused.status, 2) << hint;
    EXPECT_THAT(refused.err, HasSubstr(hint));
    EXPECT_EQ(refused.out, "");
  }
}

TEST_F(ProfileCommand, ABackEndWithoutDevicesSaysWhy) {
  const Outcome none = quick({"--backend", "opencl"});
  EXPECT_EQ(none.status, 3);
  EXPECT_THAT(none.out, HasSubstr("nothing was measured through opencl"));
}

TEST_F(ProfileCommand, AFailedSaveLeavesTheOldProfileWholeAndStillShowsTheFigures) {
  ASSERT_EQ(quick({"--only", "compute.fp32", "--out", "p.json"}).status, 0);
  const std::string before = read_file(folder.path("p.json"));
  const Strings stored = list_folder(folder.path("home/profiles"));
  const Outcome full =
      run({"bash", "-o", "pipefail", "-c",
           R"({ ulimit -f 1; "$0" profile --only compute.fp64 --budget 100ms --out p.json --quiet; } | cat)",
           program_path});
  EXPECT_EQ(full.status, 3);
  EXPECT_THAT(full.err, HasSubstr("p.json: File too large"));
  EXPECT_THAT(full.out, HasSubstr("compute.fp64"));
  EXPECT_EQ(read_file(folder.path("p.json")), before);
  EXPECT_EQ(list_folder(folder.path("home/profiles")), stored);
  EXPECT_EQ(rigfit({"profile", "--show", "--json"}).json().at("measurements"), parse_json(before).at("measurements"));
}

TEST_F(ProfileCommand, ControlCKeepsWhatWasMeasured) {
  const Outcome stopped = run({program_path, "profile", "--json"}, "compute.fp64", SIGINT);
  EXPECT_EQ(stopped.status, 130);
  EXPECT_TRUE(stopped.json().at("interrupted").flag());
  EXPECT_EQ(rigfit({"profile", "--show", "--json"}).json().at("measurements").items().at(0).at("name"),
            Value("compute.fp32"));
}

TEST_F(ProfileCommand, TheProgramLinksNoVendorLibrary) {
  const std::string libraries = run({"ldd", program_path}).out;
  EXPECT_THAT(libraries, HasSubstr("libc.so"));
  EXPECT_THAT(libraries, Not(::testing::ContainsRegex("lib(cu|nv|amd|hip|roc|vulkan|OpenCL|clblast|openblas|dnnl)")));
}

}  // namespace
}  // namespace rigfit::test
