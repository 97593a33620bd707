// Drivers that are broken, fake, stuck or not there, as publicly reported of other tools.

#include <filesystem>

#include "support/rig.hpp"

namespace rigfit::test {
namespace {

using ::testing::AllOf;

class Broken : public Rig {
 protected:
  void use_nvidia_card(const std::string& faults) {
    use_machine("l4");
    variables["STANDIN_FAULTS"] = faults;
    pci_card(0x10, "10de", "27b8", "nvidia");
    file(
        "/proc/driver/nvidia/version",
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.54.03  Tue Jun  6 22:20:39 UTC 2023\nGCC version: 12.2.0");
    file("/proc/driver/nvidia/gpus/0000:10:00.0/information",
         "Model: \t\t NVIDIA L4\nGPU UUID: \t GPU-?"
         "?-?"
         "?\nBus Location: \t 0000:10:00.0\n");
  }

  // Puts a library first on the loader's path, under the name `file_name`.
  void shadow(const std::string& name, const std::string& file_name, const std::string& source) {
    folder.write("lib/.keep", "");
    std::filesystem::copy_file(source, folder.path("lib/" + file_name));
    if (name != file_name) std::filesystem::create_symlink(file_name, folder.path("lib/" + name));
    variables["LD_LIBRARY_PATH"].insert(0, folder.path("lib") + ":");
  }
};

TEST_F(Broken, AnUnknownNvmlErrorIsAFaultNotAnAbsence) {
  use_nvidia_card("nvmlInit_v2=999 cuInit=999");
  EXPECT_EQ(probe().state(Backend::cuda).status, Status::unusable);
  EXPECT_EQ(gpus().at(0).name, "NVIDIA L4");
  EXPECT_THAT(problems(), ElementsAre("driver_unusable"));
}

TEST_F(Broken, AMismatchShowsBothVersionsAndKeepsTheFingerprint) {
  use_nvidia_card("");
  const std::string healthy = probe().fingerprint;
  use_nvidia_card("nvmlInit_v2=18 cuInit=803");
  shadow("libcuda.so.1", "libcuda.so.550.90.07", std::string(standin_folder) + "/libcuda.so.1");
  EXPECT_EQ(probe().devices[0].apis.at(Backend::cuda).status, Status::unusable);
  EXPECT_THAT(problems(), ElementsAre("driver_mismatch"));
  EXPECT_THAT(problem("driver_mismatch").evidence, AllOf(HasSubstr("535.54.03"), HasSubstr("550.90.07")));
  EXPECT_EQ(host.fingerprint, healthy);
}

TEST_F(Broken, AMissingUvmNodeIsNamedThoughNvmlWorks) {
  use_nvidia_card("cuInit=999");
  file("/dev/nvidiactl", "");
  probe();
  EXPECT_THAT(problem("device_node_missing").evidence, HasSubstr("/dev/nvidia-uvm"));
}

TEST_F(Broken, AStubIsNamedByItsPath) {
  use_nvidia_card("cuInit=34");
  probe();
  EXPECT_THAT(problems(), ElementsAre("stub_driver"));
  EXPECT_THAT(problem("stub_driver").evidence, HasSubstr(standin_folder));
}

TEST_F(Broken, ALibraryWithoutANeededSymbolIsUnusable) {
  shadow("libcuda.so.1", "libcuda.so.1", std::string(standin_folder) + "/libcublasLt.so.12");
  EXPECT_EQ(probe().state(Backend::cuda).status, Status::unusable);
  EXPECT_THAT(host.state(Backend::cuda).reason, HasSubstr("lacks the symbol cu"));
}

TEST_F(Broken, SoftwareIsNoProofOfHardwareAndAFileNoProofOfAToolkit) {
  variables["RIGFIT_CUDA_PATH"] = parent_of(folder.write("cuda/libcudart.so.12", "not a library"));
  EXPECT_EQ(probe().state(Backend::cuda).status, Status::no_device);
  EXPECT_EQ(host.state(Backend::cuda).toolkits, Strings{});
  EXPECT_THAT(gpus(), IsEmpty());
  EXPECT_THAT(problems(), ElementsAre("toolkit_broken"));
  EXPECT_EQ(select_example().selected, "cpu-avx2");
}

TEST_F(Broken, AHangAndACrashCostOnlyTheirOwnFacts) {
  use_machine_text(
      R"({"cuda_version": 12040, "nvidia": [{"name": "L4", "sm": 89}], "vulkan": [{"name": "Arc", "vendor_id": 32902, "bus": 3}]})");
  variables["STANDIN_FAULTS"] = "cuInit=hang hipGetDeviceCount=crash";
  probe(3);
  EXPECT_EQ(host.state(Backend::cuda).status, Status::timeout);
  EXPECT_EQ(host.state(Backend::hip).status, Status::crashed);
  EXPECT_EQ(gpus().size(), 2);
  EXPECT_THAT(problems(), ElementsAre("timeout", "crashed"));
  EXPECT_EQ(select_example().selected, "vulkan");
  EXPECT_THAT(select_example().runtimes[0].reasons, Contains(HasSubstr("unknown whether it works")));
}

TEST_F(Broken, ASlowDriverIsWaitedFor) {
  use_machine("arc-a380");
  variables["STANDIN_FAULTS"] = "vkCreateInstance=slow";
  EXPECT_EQ(rigfit({"probe", "--json"}).json().at("backends").at("vulkan").at("status"), Value("ok"));
}

TEST_F(Broken, ALostCardLeavesTheOthers) {
  use_machine("rtx4060ti-x2");
  variables["STANDIN_FAULTS"] = "nvmlDeviceGetHandleByIndex_v2:0=15 cuDeviceGet:0=999";
  probe();
  EXPECT_EQ(visible(Backend::cuda).size(), 1);
  EXPECT_THAT(problem("driver_unusable").evidence, HasSubstr("fallen off the bus"));
}

TEST_F(Broken, ACardWithNoDriverOrTheWrongOneStillShows) {
  pci_card(1, "10de", "2684", "");
  pci_card(2, "10de", "2684", "nouveau");
  pci_card(3, "1a03", "2000", "ast");
  probe();
  EXPECT_EQ(gpus().size(), 2);
  EXPECT_EQ(gpus()[0].name, "NVIDIA GPU 10de:2684");
  EXPECT_THAT(problems(), ElementsAre("no_driver", "wrong_driver"));
}

TEST_F(Broken, OnlySoftwareDevicesIsAProblemButNoDeviceIsNot) {
  probe();
  EXPECT_THAT(problems(), IsEmpty());
  use_machine_text(R"({"vulkan": [{"name": "llvmpipe", "type": "cpu"}]})");
  probe();
  EXPECT_THAT(problems(), ElementsAre("software_only"));
  EXPECT_EQ(select_example().selected, "cpu-avx2");
}

TEST_F(Broken, TheDriversCeilingIsNotAToolkitAndANewerToolkitIsAProblem) {
  NEED(std::string(nvrtc_path).ends_with(".12"), "NVIDIA's CUDA 12 packages");
  variables["RIGFIT_CUDA_PATH"] = parent_of(nvrtc_path) + ":" + parent_of(nvrtc_path) + "/../../cuda_runtime/lib";
  use_machine("rtx2080s-r610");
  EXPECT_EQ(probe().state(Backend::cuda).driver_cuda, "13.3");
  EXPECT_THAT(*host.state(Backend::cuda).toolkits, ElementsAre(::testing::StartsWith("12.")));
  EXPECT_THAT(gpus()[0].tiers, ElementsAre("cuda_c", "ptx"));
  EXPECT_THAT(problems(), IsEmpty());
  use_machine("a10g");
  EXPECT_THAT(probe().devices[0].tiers, ElementsAre("ptx"));
  EXPECT_THAT(problem("toolkit_newer_than_driver").evidence, HasSubstr("up to CUDA 11.7"));
}

TEST_F(Broken, AGlobalOverrideKeepsTheRealArchitecturesApart) {
  use_machine_text(R"({"amd": [{"name": "RX 6600", "target": "gfx1032"}, {"name": "RX 9060", "target": "gfx1200"}]})");
  kfd_node(1, 0x10, 100302);
  kfd_node(2, 0x20, 120000);
  variables[gfx_override] = "10.3.0";
  probe();
  EXPECT_EQ(gpus()[1].arch, "gfx1200");
  EXPECT_EQ(gpus()[1].effective_arch, "gfx1030");
  EXPECT_THAT(problems(), ElementsAre("gfx_override_of_another_family", "gfx_override_on_mixed_gpus"));
  EXPECT_THAT(select("[[runtime]]\nid='a'\nbackend='hip'\ntargets=['gfx1030']").runtimes[0].devices,
              ElementsAre("pci:0000:10:00.0"));
}

TEST_F(Broken, ACardThatIsLostButStillListedIsUnusable) {
  use_nvidia_card("nvmlDeviceGetMemoryInfo=15");
  EXPECT_EQ(probe().default_device().id, "cpu");
  EXPECT_EQ(gpus().at(0).apis.at(Backend::cuda).status, Status::unusable);
  EXPECT_THAT(problems(), ElementsAre("gpu_lost"));
  EXPECT_THAT(problem("gpu_lost").evidence, HasSubstr("fallen off the bus"));
}

TEST_F(Broken, AContainerWithNvmlAloneLacksTheComputeCapability) {
  use_nvidia_card("");
  shadow("libnvidia-ml.so.1", "libnvidia-ml.so.1", std::string(standin_folder) + "/libnvidia-ml.so.1");
  variables["LD_LIBRARY_PATH"] = folder.path("lib");
  file("/.dockerenv", "");
  if (probe().state(Backend::cuda).status != Status::absent) GTEST_SKIP() << "this machine has a libcuda";
  EXPECT_THAT(problems(), ElementsAre("container_without_compute"));
  EXPECT_THAT(problem("container_without_compute").fix, HasSubstr("NVIDIA_DRIVER_CAPABILITIES"));
}

}  // namespace
}  // namespace rigfit::test
