#include "model/recommend.hpp"
#include "support/records.hpp"

namespace rigfit::test {
namespace {

std::string error_reading(const std::string& text) {
  return error_of([&] { decoded<Host>(parse_json(text)); });
}

TEST(Records, SurviveARoundTripAndLeaveUnknownFactsOut) {
  Profile profile{
      .stamp = Stamp::now(), .host = sample_host(), .measurements = {figure_of("cpu", Backend::cpu, 0.1 + 0.2)}};
  profile.measurements[0].subject.params.set("bytes", int64_t{1} << 60);
  const std::string text = json_document(encode(profile));
  EXPECT_EQ(json_document(encode(decoded<Profile>(parse_json(text)))), text);
  EXPECT_THAT(text, ::testing::AllOf(Not(HasSubstr("memory_bytes")), Not(HasSubstr("ceiling")),
                                     HasSubstr("1152921504606846976")));
}

TEST(Records, IgnoreUnknownFieldsAndRefuseNewerVersionsByName) {
  EXPECT_EQ(
      error_reading(
          R"({"format": "rigfit.host", "version": 1, "os": "a", "arch": "b", "new": 1, "backends": {"sycl": {}}})"),
      "no error");
  EXPECT_THAT(error_reading(R"({"format": "rigfit.host", "version": 2})"), HasSubstr("rigfit.host version 2 is newer"));
  EXPECT_THAT(error_reading(R"({"format": "other", "version": 1})"), HasSubstr("the format is 'other'"));
}

TEST(Records, ABadFieldIsNamedWithItsLine) {
  EXPECT_THAT(error_reading(R"({"format": "rigfit.host", "version": 1, "os": "a", "arch": "b", "devices": [
                                {"id": "x", "name": "y", "kind": "discreet"}]})"),
              HasSubstr("line 2: in devices.kind: unknown value 'discreet'; did you mean 'discrete'?"));
}

TEST(Records, AnUnknownNameIsNoTypoInTheHostOfALaterRelease) {
  const Value record =
      parse_json(R"({"format": "rigfit.host", "version": 1, "rigfit_version": "999.0", "os": "a", "arch": "b",
    "devices": [{"id": "x", "name": "y", "kind": "photonic"}, {"id": "cpu", "name": "z", "kind": "cpu"}]})");
  const Host host = host_from(record);
  ASSERT_EQ(host.devices.size(), 1);
  EXPECT_EQ(encode(host).at("devices").items().back(), record.at("devices").items().front());
}

TEST(Skips, GoByTheirCauseAndByTheirWordsOnlyWithoutOne) {
  const auto cause = [](const char* reason, const Value& written = {}) {
    return decoded<Skip>(
               Value::Object{
                   {"device", "d"}, {"backend", "cuda"}, {"name", "gemm"}, {"reason", reason}, {"cause", written}})
        .cause;
  };
  EXPECT_EQ(cause("wrong result: or so it says", "unsupported"), SkipCause::unsupported);
  EXPECT_EQ(cause("any words at all", "crashed"), SkipCause::crashed);
  EXPECT_EQ(cause("wrong result: word 7"), SkipCause::wrong_result);
  EXPECT_EQ(cause("above its ceiling: it read 9"), SkipCause::above_ceiling);
  EXPECT_TRUE(is_fault(cause("NVRTC failed to tell its version: error 1")));
  EXPECT_TRUE(is_fault(cause("cannot start a thread: no resources")));
  EXPECT_FALSE(is_fault(cause("no such instructions")));
  EXPECT_TRUE(is_fault(cause_of(Error(Failure::machine, "any words at all"))));
  EXPECT_EQ(cause_of(NotObserved("no plateau")), SkipCause::not_observed);
}

TEST(Figures, SayWhetherLessIsBetter) {
  EXPECT_EQ(better_of("launch.sync", "s"), Better::less);
  EXPECT_EQ(better_of("energy.read", "B/J"), Better::more);
  EXPECT_EQ(better_of("cache.l1.size", "B"), Better::neither);
  EXPECT_EQ(better_of("another.programs", "J"), Better::less);
  EXPECT_EQ(better_of("another.programs", "furlongs"), Better::neither);
}

TEST(DefaultDevice, IsDiscreteThenLargestThenFirstAndMustWork) {
  Host host = sample_host();
  const auto add = [&](const char* id, DeviceKind kind, int64_t memory) {
    host.devices.push_back({.id = id, .kind = kind, .memory_bytes = memory, .apis = {{Backend::vulkan, {}}}});
  };
  add("huge-igpu", DeviceKind::integrated, 100);
  add("big", DeviceKind::discrete, 20);
  add("twin", DeviceKind::discrete, 20);
  EXPECT_EQ(host.default_device().id, "big");
  host.backends[Backend::vulkan].status = Status::timeout;
  EXPECT_EQ(host.default_device().id, "card");
  host.devices[0].apis[Backend::cuda].status = Status::hidden;
  EXPECT_EQ(host.default_device().id, "cpu");
}

TEST(Recommend, TakesTheFastestHardwareAndTheNativeApiInATie) {
  Profile profile{.host = sample_host(),
                  .measurements = {figure_of("soft", Backend::vulkan, 900), figure_of("card", Backend::vulkan, 102),
                                   figure_of("card", Backend::cuda, 100), figure_of("cpu", Backend::cpu, 10)}};
  EXPECT_EQ(recommend(profile).backend, Backend::cuda);
  profile.measurements[1].value = 150;
  EXPECT_EQ(recommend(profile).backend, Backend::vulkan);
  EXPECT_EQ(recommend(profile).device, "card");
  EXPECT_THAT(recommend(profile).reason, HasSubstr("1.50 times"));
}

TEST(Recommend, NeverRestsOnAnImpossibleFigure) {
  Profile profile{.host = sample_host(), .measurements = {figure_of("card", Backend::cuda, 1e20)}};
  profile.measurements[0].flags = {flag::above_ceiling};
  EXPECT_EQ(recommend(profile).device, "cpu");
}

}  // namespace
}  // namespace rigfit::test
