// The shipped program against the stand-in CUDA driver.

#include "backends/resources.hpp"
#include "base/format.hpp"
#include "measure/profiler.hpp"
#include "probe/probe.hpp"
#include "support/support.hpp"
#include "worker/entry.hpp"

namespace rigfit::test {
namespace {

class CudaProfile : public ::testing::Test, public Session {
 protected:
  void SetUp() override {
    NEED_STANDINS();
    NEED(!embedded_cuda_images().empty() && std::string(nvrtc_path).ends_with(".12"), "NVRTC 12");
    use_machine("rtx4060ti-x2");
  }

  void use_card(int sm, int cuda_version) {
    use_machine(folder.write(
        "card.json", formatted(R"({{"cuda_version": {}, "nvidia": [{{"name": "Card", "sm": {}, "units": 4}}]}})",
                               cuda_version, sm)));
  }

  [[nodiscard]] Profile measure(const Strings& more = {}) const {
    Strings arguments = {"profile", "--json", "--budget", "50ms", "--device", "0"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return decoded<Profile>(rigfit(arguments).json());
  }

  [[nodiscard]] std::string kernels() const {
    const Profile profile = measure({"--only", "bandwidth.copy"});
    return profile.measurements.empty() ? profile.skipped.at(0).reason
                                        : profile.measurements[0].details.at("kernels").text();
  }
};

TEST_F(CudaProfile, MeasuresTheQuickSetWithCeilingsWithinHalfTheFreeMemory) {
  const Profile profile = measure();
  ASSERT_EQ(profile.measurements.size(), 10) << json_line(encode(profile.skipped));
  EXPECT_NEAR(*profile.measurements[0].ceiling, 2 * 128 * 34 * 2610e6, 1);
  EXPECT_NEAR(*profile.measurements[2].ceiling, 288e9, 1e8);
  EXPECT_EQ(profile.recommendation->backend, Backend::cuda);
}

TEST_F(CudaProfile, ByDefaultEveryCardAndTheCpuAreMeasured) {
  EXPECT_EQ(rigfit({"profile", "--json", "--budget", "50ms", "--only", "compute.fp32"})
                .json()
                .at("measurements")
                .items()
                .size(),
            3);
}

TEST_F(CudaProfile, EmbeddedCodeServesFromDriver525WithoutAToolkit) {
  for (const auto& [sm, expected] :
       std::map<int, std::string>{{52, "sm_50"}, {87, "sm_87"}, {90, "sm_90a"}, {103, "sm_100"}, {121, "sm_120"}}) {
    use_card(sm, 12000);
    EXPECT_EQ(kernels(), "embedded cubin for " + expected);
  }
  use_card(130, 14000);
  EXPECT_EQ(kernels(), "embedded PTX for compute_75");
}

TEST_F(CudaProfile, WithoutEmbeddedCodeItUsesNvrtcOrSaysWhatIsMissing) {
  variables["RIGFIT_CUDA_KERNELS"] = "nvrtc";
  EXPECT_THAT(kernels(), HasSubstr("no NVRTC"));
  variables["RIGFIT_CUDA_PATH"] = parent_of(nvrtc_path);
  EXPECT_THAT(kernels(), ::testing::MatchesRegex("NVRTC 12.[0-9] for sm_89"));
}

// The machine's real OpenCL device plays the card's second API.
TEST_F(CudaProfile, ADriverTooOldForAnyCodeFallsBackToAnotherApiAndSaysSo) {
  use_card(86, 11040);
  use_real_drivers();
  const WorkerSetup worker{wrapped({program_path, worker_argument})};
  Host host = probe_host({.worker = worker});
  NEED(host.state(Backend::opencl).status == Status::ok, "an OpenCL driver");
  host.devices[0].apis[Backend::opencl] = {.index = 0};
  const Profile profile =
      run_profile(host, {.only = {"launch.enqueue"}, .devices = {"0"}, .budget_seconds = 0.1}, worker, nullptr);
  EXPECT_EQ(profile.measurements.at(0).subject.backend, Backend::opencl);
  EXPECT_THAT(profile.notes, ElementsAre(HasSubstr("Card falls back from cuda to opencl: embedded cubin for sm_86")));
}

TEST_F(CudaProfile, AFigureAboveItsCeilingIsNoResult) {
  const WorkerSetup worker{wrapped({program_path, worker_argument})};
  Host host = probe_host({.worker = worker});
  host.devices[0].memory_clock_hz = 1;
  const Profile profile = run_profile(
      host, {.only = {"bandwidth.read", "compute.fp64"}, .devices = {"0"}, .budget_seconds = 0.05}, worker, nullptr);
  ASSERT_EQ(profile.measurements.size(), 1);
  EXPECT_THAT(profile.skipped.at(0).reason, HasSubstr("above its ceiling: it read"));
  EXPECT_EQ(profile.recommendation->device, "cpu");
}

TEST_F(CudaProfile, EachKindOfFaultCostsOneBenchmark) {
  variables["STANDIN_FAULTS"] =
      "lazy:fma_fp32=1 cuLaunchKernel:fma_fp64=700 cuLaunchKernel:stream_read=hang cuLaunchKernel:stream_copy=crash "
      "cuMemHostAlloc=2";
  const Profile profile = measure({"--timeout", "4s"});
  std::map<std::string, std::string> reasons;
  for (const Skip& skip : profile.skipped) reasons[skip.subject.name] = skip.reason;
  EXPECT_THAT(reasons["compute.fp32"], HasSubstr("wrong result"));
  EXPECT_THAT(reasons["compute.fp64"], HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_THAT(reasons["bandwidth.read"], HasSubstr("timed out"));
  EXPECT_THAT(reasons["bandwidth.copy"], HasSubstr("stand-in driver gives up"));
  EXPECT_THAT(reasons["transfer.to_host"], HasSubstr("out of memory"));
  EXPECT_EQ(profile.measurements.size(), 4);
}

TEST_F(CudaProfile, ACardInUseIsFlaggedAndOneThatFailsIsNotRecommended) {
  use_machine_text(
      R"({"cuda_version": 12040, "nvidia": [{"name": "Card", "sm": 89, "units": 4, "busy_percent": 80}]})");
  EXPECT_THAT(measure({"--only", "bandwidth.copy"}).measurements.at(0).flags, Contains(flag::busy));
  variables["STANDIN_FAULTS"] = "cuDevicePrimaryCtxRetain=46";
  EXPECT_EQ(measure().recommendation->device, "cpu");
}

TEST_F(CudaProfile, ACardThatDoesNotOpenLeavesTheOthersAlone) {
  variables["STANDIN_FAULTS"] = "cuDevicePrimaryCtxRetain:0=crash";
  const Profile profile = measure({"--device", "1", "--only", "launch.enqueue", "--only", "launch.sync"});
  EXPECT_EQ(profile.skipped.size(), 2);
  EXPECT_EQ(profile.measurements.size(), 2);
}

TEST_F(CudaProfile, CopiesBetweenCardsSayWhetherTheyAreDirect) {
  use_machine("a100-x4");
  const Profile profile = measure({"--device", "1", "--device", "2", "--only", "transfer.peer"});
  ASSERT_EQ(profile.measurements.size(), 6) << json_line(encode(profile.skipped));
  for (const Measurement& figure : profile.measurements) {
    const Strings ends = {figure.subject.device, figure.subject.params.at("peer").text()};
    EXPECT_EQ(figure.details.at("direct").flag(), !has(ends, profile.host.devices[2].id));
  }
}

TEST_F(CudaProfile, OccupancySweepsCarryThePredictionAndNameOneBestPoint) {
  use_card(86, 12040);
  const Profile profile = measure({"--only", "occupancy.shared"});
  std::vector<int64_t> blocks;
  int best = 0;
  for (const Measurement& figure : profile.measurements) {
    blocks.push_back(figure.details.at("predicted_blocks_per_unit").integer());
    best += figure.details.find("best") != nullptr ? 1 : 0;
  }
  EXPECT_THAT(blocks, ElementsAre(6, 5, 3, 2, 1, 1));
  EXPECT_EQ(best, 1);
}

TEST_F(CudaProfile, InAFullProfileEveryNameHasAFigureOrAReasonEvenWhenTheCardIsLostHalfWay) {
  use_machine(std::string(source_folder) + "/tests/standins/machines/small-sm75.json");
  variables["STANDIN_FAULTS"] = "cuLaunchKernel:reread=719 cuLaunchKernel:tile_sum_64=crash";
  const Profile profile = measure({"--full"});
  Strings told;
  for (const Measurement& figure : profile.measurements) {
    EXPECT_GT(figure.value, 0) << figure.subject.name;
    add_once(told, figure.subject.name);
  }
  EXPECT_THAT(told, Contains("launch.graph_replay"));
  for (const Skip& skip : profile.skipped) {
    EXPECT_NE(skip.reason, "");
    add_once(told, skip.subject.name);
  }
  Strings expected = measurement_names();
  std::erase_if(expected, [](const std::string& name) { return name == "gemm" || name.starts_with("ray."); });
  EXPECT_THAT(told, ::testing::IsSupersetOf(expected));
  EXPECT_FALSE(profile.sensors.empty());
}

TEST_F(CudaProfile, ALibraryInTheWorkingFolderIsNeverLoaded) {
  working_folder = standin_folder;
  variables["LD_LIBRARY_PATH"] = ":.:";
  EXPECT_THAT(json_line(encode(measure({"--only", "launch.enqueue"}).host)), Not(HasSubstr("4060")));
}

TEST_F(CudaProfile, EachChipGivesTheRowsOfItsOwnMatrixInstructions) {
  const auto dense_rows = [&](int sm, const char* name) {
    use_machine_text(
        formatted(R"({{"cuda_version": 12090, "nvidia": [{{"name": "Card", "sm": {}, "units": 1}}]}})", sm));
    const Profile profile = measure({"--only", name});
    Strings rows;
    for (const Measurement& figure : profile.measurements) {
      const Value& params = figure.subject.params;
      if (params.at("sparse").flag()) continue;
      std::string& row = rows.emplace_back(params.at("instruction").text());
      if (params.find("sustained") != nullptr) row += " sustained";
      if (const Value* faster = figure.details.find("faster_instruction")) row += " under " + faster->text();
    }
    return join(rows, ", ");
  };
  for (const int sm : {120, 121}) {
    EXPECT_EQ(dense_rows(sm, "matrix.fp8"), "mma.block_scale, mma.sync");
    EXPECT_EQ(dense_rows(sm, "matrix.fp4"), "mma.block_scale");
  }
  for (const int sm : {80, 90, 100}) EXPECT_EQ(dense_rows(sm, "matrix.fp64"), "mma.sync");
  EXPECT_EQ(dense_rows(86, "matrix.fp64"), "");
  EXPECT_EQ(dense_rows(90, "matrix.bf16"), "mma.sync, wgmma, wgmma sustained");
  EXPECT_EQ(dense_rows(100, "matrix.tf32"), "mma.sync under tcgen05");
}

}  // namespace
}  // namespace rigfit::test
