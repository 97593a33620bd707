// What scripts/gpu-check packs, run against stand-ins so that it works on its rare real runs.

#include <filesystem>

#include "base/format.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

class GpuCheck : public ::testing::Test, public Session {
 protected:
  void SetUp() override { NEED_STANDINS(); }

  void write_script(const std::string& name, const std::string& commands) const {
    std::filesystem::permissions(folder.write(name, "#!/bin/sh\n" + commands), std::filesystem::perms::owner_all);
  }

  [[nodiscard]] Outcome run_peers() const { return run({parent_of(program_path) + "/rigfit_gpu_peers", "0.1"}); }

  // The packed script, around programs that only print.
  [[nodiscard]] Outcome run_script(const std::string& profile_row, const std::string& peers) const {
    write_script("rigfit", formatted("[ \"$1\" != profile ] || echo '{}'", profile_row));
    write_script("rigfit_conformance", "");
    write_script("rigfit_gpu_peers", peers);
    return run({"sh", folder.write("run", read_file(formatted("{}/bench/gpu/run", source_folder)))});
  }

  static void expect_lines(const Outcome& outcome, const Strings& parts) {
    EXPECT_EQ(outcome.status, 1);
    for (const std::string& part : parts) EXPECT_THAT(outcome.out, HasSubstr(part));
  }
};

TEST_F(GpuCheck, AnyCardIsHeldToItsPeersAndItsOwnCeilings) {
  use_machine("rtx4060ti-x2");
  variables["RIGFIT_CUDA_PATH"] = std::string(standin_folder) + ":" + parent_of(nvrtc_path);
  variables["PATH"] = folder.path();
  write_script("nvidia-smi", "echo 'GPU-11c0ffee-0000-4000-8000-000000000001, Another Card, 8.9, 16380'");
  expect_lines(run_peers(),
               {"FAILED: the facts that nvidia-smi gives", "compute.fp32 at 1 of the library's sgemm: ",
                "bandwidth.copy at 0.95 of the driver's copy: ", "FAILED: bandwidth.read at 0.8 of its ceiling",
                "FAILED: matrix.bf16 at 0.7 of its ceiling", "FAILED: cache.l2.size within 25%",
                "FAILED: cache.l2.latency of 144 to 468 cycles",
                "gemm bf16 at 0.6 of the library: ", "NOT CHECKED: the other 1 of 2 cards"});
}

TEST_F(GpuCheck, AnH100AlsoHasAbsoluteTargetsAndAWrongRowThatNoTargetReadsFails) {
  use_machine_text(R"({"cuda_version": 12090, "nvidia": [{"name": "NVIDIA H100 80GB HBM3", "sm": 90, "units": 1}]})");
  variables["STANDIN_FAULTS"] = "lazy:mma_bf16_fp32_m16n8k32_sparse=1";
  expect_lines(run_peers(), {"FAILED: matrix.bf16 of 800 TFLOP/s on an H100 SXM", R"("sparse":true}: wrong result: )",
                             "NOT CHECKED: gemm bf16 at 0.6 of the library: cuBLASLt was not found"});
}

TEST_F(GpuCheck, AnAmdCardIsCheckedToo) {
  NEED(*hiprtc_path != 0, "hiprtc");
  use_machine(formatted("{}/tests/standins/machines/small-gfx942.json", source_folder));
  variables["RIGFIT_HIPRTC"] = hiprtc_path;
  variables["STANDIN_FAULTS"] = "lazy:fma_fp32=1";
  expect_lines(run_peers(), {"FAILED: compute.fp32 against its ceiling: wrong result", "NOT CHECKED: latency.shared"});
}

TEST_F(GpuCheck, WithoutADeviceItSaysSoInsteadOfPassing) {
  const Outcome outcome = run_peers();
  EXPECT_EQ(outcome.status, 77);
  EXPECT_THAT(outcome.out, HasSubstr("NOT CHECKED: every target"));
}

TEST_F(GpuCheck, TheScriptFailsOnAWrongRowAndListsWhatWasNotChecked) {
  EXPECT_EQ(run_script(R"("reason": "no such instructions")", "").status, 0);
  for (const char* row : {R"("reason": "wrong result: value 3")", R"("reason": "above its ceiling: it read 2")"}) {
    const Outcome outcome = run_script(row, "");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("Full profile: FAILED"));
  }
  for (const int status : {2, 77}) {
    const Outcome outcome = run_script("", formatted("echo 'NOT CHECKED: gemm: no library'; exit {}", status));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("\n  NOT CHECKED: gemm: no library"));
  }
}

}  // namespace
}  // namespace rigfit::test
