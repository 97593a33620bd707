// What real drivers, libraries and schedulers do beyond the obvious.

#include <filesystem>

#include "base/format.hpp"
#include "measure/profiler.hpp"
#include "support/rig.hpp"
#include "worker/entry.hpp"

namespace rigfit::test {
namespace {

class Quirks : public Rig {
 protected:
  std::string gemm_reasons(const char* card, const char* backend) {
    use_machine(formatted("{}/tests/standins/machines/small-{}.json", source_folder, card));
    variables["STANDIN_FAULTS"] = "cuModuleGetFunction:fma*=500 cuModuleGetFunction:stream*=500";  // no roofline
    return json_line(rigfit({"profile", "--json", "--no-save", "--only", "gemm", "--backend", backend, "--shape",
                             "8x8x8", "--dtype", "fp32"})
                         .json()
                         .at("skipped"));
  }
};

TEST_F(Quirks, AGarbledNvmlNameGivesWayToCudas) {
  use_machine_text(
      R"({"nvml_garbles_names": true, "cuda_version": 12050, "nvidia": [{"name": "RTX 3090", "sm": 86}]})");
  EXPECT_EQ(probe().devices[0].name, "RTX 3090");
  EXPECT_EQ(host.sources["nvml"].reason, "NVML garbles a name");
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Quirks, ACublasLtThatIsNewerThanTheDriverIsPassedOver) {
  variables["RIGFIT_CUDA_PATH"] = parent_of(folder.write("cuda/libcublasLt.so.13", ""));
  std::filesystem::copy_file(std::string(standin_folder) + "/libcublasLt.so.12", folder.path("cuda/libcublasLt.so.13"),
                             std::filesystem::copy_options::overwrite_existing);
  EXPECT_THAT(gemm_reasons("sm90", "cuda"), HasSubstr("cuBLASLt was not found"));
}

TEST_F(Quirks, ADeviceWhoseNumberWentToAnotherDriverIsNotMeasured) {
  use_machine_text(R"({"vulkan": [{"name": "Soft", "type": "cpu", "driver": "another"}],
                       "opencl": [{"name": "Soft", "cpu": true, "platform": "another"}]})");
  probe();
  for (Device& device : host.devices) {
    for (auto& [backend, api] : device.apis) api.driver = "gone";
  }
  const Profile profile = run_profile(host, {.only = {"launch.sync"}, .backends = {"vulkan", "opencl"}},
                                      {wrapped({program_path, worker_argument})}, nullptr);
  ASSERT_EQ(profile.skipped.size(), 2);
  for (const Skip& skip : profile.skipped) EXPECT_THAT(skip.reason, HasSubstr("no longer lists the device"));
}

TEST_F(Quirks, ProcessesThatShareSlurmsNumbersStillGetFilesOfTheirOwn) {
  variables.insert({{"SLURMD_NODENAME", "n"}, {"SLURM_JOB_ID", "7"}, {"SLURM_STEP_ID", "0"}, {"SLURM_PROCID", "0"}});
  const auto files_of_two_runs = [&](const char* variable, const char* value) {
    variables[variable] = value;
    for (int run = 0; run < 2; ++run)
      EXPECT_EQ(rigfit({"profile", "--only", "compute.fp32", "--budget", "10ms", "--out-dir", variable}).status, 0);
    variables.erase(variable);
    return list_folder(folder.path(variable));
  };
  EXPECT_THAT(files_of_two_runs("PMI_RANK", "0"), ElementsAre("n-7-0-0.json"));
  EXPECT_EQ(files_of_two_runs("OMPI_COMM_WORLD_RANK", "1").size(), 2);
  EXPECT_EQ(files_of_two_runs("SLURM_PTY_PORT", "1").size(), 2);
}

}  // namespace
}  // namespace rigfit::test
