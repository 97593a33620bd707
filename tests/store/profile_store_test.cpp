#include "store/profile_store.hpp"

#include "support/records.hpp"

namespace rigfit::test {
namespace {

class StoredProfile : public ::testing::Test {
 protected:
  void SetUp() override { add({figure_of("card", Backend::cuda, 100), figure_of("cpu", Backend::cpu, 10)}); }
  void add(const std::vector<Measurement>& figures) { store.add({.host = host, .measurements = figures}, warnings); }

  [[nodiscard]] std::multiset<double> values() const {
    std::multiset<double> all;
    const auto loaded = store.load(host);
    for (const Measurement& figure : loaded.value().measurements) all.insert(figure.value);
    return all;
  }

  Folder folder;
  ProfileStore store{folder.path()};
  Host host = sample_host();
  Strings warnings;
};

TEST_F(StoredProfile, ANarrowRunReplacesOnlyItsOwnFigures) {
  add({figure_of("cpu", Backend::cpu, 11), figure_of("card", Backend::vulkan, 90)});
  EXPECT_THAT(values(), ElementsAre(11, 90, 100));
}

TEST_F(StoredProfile, AFlaggedFigureReplacesOnlyAFlaggedOne) {
  const auto busy = [](Measurement figure) {
    figure.flags = {flag::busy};
    return figure;
  };
  add({busy(figure_of("cpu", Backend::cpu, 5)), busy(figure_of("card", Backend::vulkan, 40))});
  add({busy(figure_of("card", Backend::vulkan, 45))});
  EXPECT_THAT(values(), ElementsAre(10, 45, 100));
  EXPECT_EQ(store.load(host)->history.size(), 2);
}

TEST_F(StoredProfile, KeepsTheLatestValuesOfEachFigureUntilItsDriverChanges) {
  for (int run = 1; run <= 25; ++run) add({figure_of("card", Backend::cuda, 100 + run)});
  const std::vector<double> kept = store.load(host)->history.front().values;
  EXPECT_THAT(kept, ::testing::SizeIs(20));
  EXPECT_EQ(std::pair(kept.front(), kept.back()), std::pair(106.0, 125.0));
  host.backends[Backend::cuda].driver_version = "580.2";
  EXPECT_THAT(store.load(host)->history.front().values, ElementsAre(10));
}

TEST_F(StoredProfile, ADriverChangeOutdatesOnlyThatBackEnd) {
  host.backends[Backend::cuda].driver_version = "580.2";
  EXPECT_THAT(values(), ElementsAre(10));
  EXPECT_THAT(store.load(host)->notes, ElementsAre(HasSubstr("from 570.1 to 580.2")));
}

TEST_F(StoredProfile, FewerCoresOrOtherHardwareOutdateIt) {
  host.devices[1].compute_units = 2;
  EXPECT_THAT(values(), ElementsAre(100));
  host.fingerprint = "another";
  EXPECT_FALSE(store.load(host));
}

TEST_F(StoredProfile, ARunUnderAMaskLosesNothing) {
  host.devices.erase(host.devices.begin());
  host.backends.erase(Backend::cuda);
  add({figure_of("cpu", Backend::cpu, 12)});
  EXPECT_EQ(store.load(host)->recommendation->device, "cpu");
  host = sample_host();
  EXPECT_THAT(values(), ElementsAre(12, 100));
}

TEST_F(StoredProfile, AGpuRunOnFewerCoresKeepsTheCpusFigures) {
  host.devices[1].compute_units = 1;
  add({figure_of("card", Backend::cuda, 101)});
  host = sample_host();
  EXPECT_THAT(values(), ElementsAre(10, 101));
}

TEST_F(StoredProfile, AWrongResultRetiresTheOldFigureAndTheRecommendation) {
  store.add({.host = host,
             .skipped = {{{"card", Backend::cuda, "compute.fp32"}, SkipCause::wrong_result, "value 0 differs"}}},
            warnings);
  EXPECT_THAT(values(), ElementsAre(10));
  EXPECT_EQ(store.load(host)->skipped.size(), 1);
  EXPECT_EQ(store.load(host)->recommendation->device, "cpu");
}

TEST_F(StoredProfile, ARunReplacesOnlyItsOwnDevicesSensors) {
  const auto sensor = [](double value) {
    return std::vector<Sensor>{{"power_watts", SensorStatus::ok, "", "", value}};
  };
  store.add({.host = host, .sensors = {{"card", sensor(300)}, {"cpu", sensor(60)}}}, warnings);
  store.add({.host = host, .sensors = {{"cpu", sensor(70)}}}, warnings);
  EXPECT_EQ(store.load(host)->sensors.at("card").at(0).value, 300);
  EXPECT_EQ(store.load(host)->sensors.at("cpu").at(0).value, 70);
}

// Release 0.1 saves the main file anew, with only the fields that it knows.
TEST_F(StoredProfile, HistoryLiesWhereRelease01DoesNotLook) {
  add({figure_of("card", Backend::cuda, 101)});
  EXPECT_EQ(read_json_file(store.path_for(host)).find("history"), nullptr);
  save_atomically(store.path_for(host), json_document(encode(Profile{.host = host})));
  EXPECT_THAT(store.load(host)->history.front().values, ElementsAre(100, 101));
}

// Direct3D stands for any back end that 0.1 did not measure through.
TEST_F(StoredProfile, ALaterBackEndIsNeverNamedInARowOfTheMainFile) {
  host.backends[Backend::d3d12] = {};
  host.devices[0].apis[Backend::d3d12] = {.driver_version = "31"};
  store.add({.host = host,
             .measurements = {figure_of("card", Backend::d3d12, 500), figure_of("cpu", Backend::cpu, 11)},
             .skipped = {{{"card", Backend::d3d12, "ray.box"}, SkipCause::unsupported, "none"}}},
            warnings);
  EXPECT_THAT(json_line(read_json_file(store.path_for(host))), Not(HasSubstr(R"("backend":"d3d12")")));
  EXPECT_THAT(values(), ElementsAre(11, 100, 500));
  EXPECT_EQ(store.load(host)->skipped.size(), 1);
  EXPECT_EQ(store.load(host)->recommendation->backend, Backend::d3d12);
  host.devices[0].apis[Backend::d3d12].driver_version = "32";
  add({figure_of("cpu", Backend::cpu, 12)});
  EXPECT_THAT(values(), ElementsAre(12, 100));
}

TEST_F(StoredProfile, WhatALaterReleaseWroteIsSkippedAndKept) {
  const std::string later = R"({"format": "rigfit.profile", "version": 1,
    "host": {"format": "rigfit.host", "version": 1, "os": "linux", "arch": "x86_64",
      "backends": {"warp": {"driver_version": "9"}, "vulkan": {}},
      "devices": [{"id": "card", "name": "Card", "kind": "discrete", "apis": {"warp": {"index": 3}}},
                  {"id": "odd", "name": "Odd", "kind": "photonic", "apis": {"vulkan": {}}}]},
    "measurements": [{"device": "card", "backend": "warp", "name": "compute.fp32", "value": 7},
                     {"device": "odd", "backend": "vulkan", "name": "compute.fp32", "value": 8}],
    "skipped": [{"device": "card", "backend": "cuda", "name": "ray.box", "cause": "sunspots"}],
    "recommendation": {"device": "card", "backend": "warp"}})";
  save_atomically(store.path_for(host), later);
  add({figure_of("cpu", Backend::cpu, 13)});
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(values(), ElementsAre(8, 13));
  EXPECT_EQ(store.load(host)->recommendation->device, "cpu");
  const std::string saved = json_line(read_json_file(store.path_for(host)));
  for (const char* kept : {R"("warp":{"driver_version":"9"})", R"("warp":{"index":3})", "photonic", "sunspots",
                           R"("backend":"warp","name":"compute.fp32","value":7)"})
    EXPECT_THAT(saved, HasSubstr(kept));
}

TEST_F(StoredProfile, ADamagedFileIsSetAside) {
  save_atomically(store.path_for(host), "{\"format\":");
  add({figure_of("cpu", Backend::cpu, 13)});
  EXPECT_THAT(values(), ElementsAre(13));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr(".json:1: not valid JSON")));
  EXPECT_EQ(read_file(store.path_for(host) + ".unreadable"), "{\"format\":");
}

}  // namespace
}  // namespace rigfit::test
