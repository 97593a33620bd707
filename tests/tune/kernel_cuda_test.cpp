// The real compilers, and the stand-in drivers with a host twin of the example's kernel.

#include "tune/kernel_bed.hpp"

namespace rigfit::test {
namespace {

using ::testing::StartsWith;

class GpuKernelJob : public KernelJob {
 protected:
  void SetUp() override {
    NEED_STANDINS();
    NEED(*nvrtc_path != 0 && *hiprtc_path != 0, "NVRTC and hiprtc");
    variables["RIGFIT_CUDA_PATH"] = parent_of(nvrtc_path);
    variables["RIGFIT_HIPRTC"] = hiprtc_path;
    use_small("sm90");
  }

  void use_small(const char* card) {
    use_machine(formatted("{}/tests/standins/machines/small-{}.json", source_folder, card));
  }

  // The example with one configuration, and with `lines` in its [kernel].
  std::string variant(const std::string& lines, const std::string& last = R"({type = "i32", value = 256})") {
    folder.write("scale.cu",
                 "#include <cuda_fp16.h>\n#include \"sub/own.h\"\n" + read_file(parent_of(example("")) + "/scale.cu"));
    folder.write("headers/sub/own.h", "static_assert(OWN == 1);");
    return folder.write("job.toml", formatted(R"([space]
vector = [1]
[kernel]
source = "scale.cu"
entry = "scale<{{vector}}>"
include = ["headers"]
options = ["-DOWN=1"]
grid = 4
block = 64
arguments = [{{type = "f32", count = 256, fill = 3}}, {{type = "f32", count = 256, expect = 6}}, {}]
{})",
                                              last, lines));
  }
};

TEST_F(GpuKernelJob, ATemplateIsTunedAndWhatCannotLaunchIsDropped) {
  for (const char* card : {"sm90", "gfx942"}) {
    use_small(card);
    auto seen = outcomes(tuned(example("scale-cuda"), {"--context", "n=1009"}));
    EXPECT_EQ(seen["threads=256 vector=4"], "ok ") << card;
    EXPECT_EQ(seen["threads=2048 vector=1"], "over_limit the device allows 1024 threads in a block, not 2048");
  }
}

TEST_F(GpuKernelJob, TargetsClustersAndLargeSharedMemoryReachTheDriver) {
  const auto outcome = [&](const std::string& lines) { return outcomes(tuned(variant(lines)))["vector=1"]; };
  EXPECT_EQ(outcome("target = 'sm_90a'\ncluster = [2]\nshared = '96 * KiB'"), "ok ");
  EXPECT_EQ(outcome("cluster = [3]"), "over_limit the grid is no multiple of the cluster");
  EXPECT_THAT(outcome("shared = '300 * KiB'"), StartsWith("over_limit"));
  EXPECT_THAT(tune(variant("target = 'sm_75'")).err, HasSubstr("does not run on this device"));
  use_small("sm89");
  EXPECT_THAT(outcome("cluster = [2]"), StartsWith("over_limit"));
}

TEST_F(GpuKernelJob, AClusterThatTheSourceDeclaresMayBeNamedAgainButMustDivideTheGrid) {
  const auto outcome = [&](int blocks, const std::string& lines) {
    const std::string job = variant(lines);
    std::string source = read_file(folder.path("scale.cu"));
    folder.write("scale.cu", source.insert(source.find("scale("), formatted("__cluster_dims__({}, 1, 1) ", blocks)));
    return outcomes(tuned(job))["vector=1"];
  };
  EXPECT_EQ(outcome(2, "cluster = [2]"), "ok ");
  EXPECT_THAT(outcome(3, ""), StartsWith("over_limit the driver refuses this cluster"));
}

TEST_F(GpuKernelJob, TheCompilersAccountOfTheParametersIsHeldAgainstTheJob) {
  EXPECT_THAT(tune(variant("", R"({type = "i64", value = 1})")).err,
              HasSubstr("argument 3 is one i64, but the kernel takes a 4-byte"));
  use_small("gfx942");
  folder.write("scale.cu", read_file(parent_of(example("")) + "/scale.cu"));
  const std::string job = folder.write(
      "job.toml",
      "[space]\nv = [1]\n[kernel]\nsource = 'scale.cu'\nentry = 'scale<1>'\ngrid = 1\nblock = 1\narguments = []");
  EXPECT_THAT(tune(job).err, HasSubstr("the kernel takes 3 arguments"));
}

TEST_F(GpuKernelJob, ATensorMapIsEncodedByTheDriverAndPassedByValue) {
  folder.write("map.cu", read_file(std::string(source_folder) + "/tests/standins/first_of_map.cu"));
  const std::string job = folder.write("job.toml", R"([space]
width = [32, 3]
[kernel]
source = "map.cu"
entry = "first_of_map"
grid = 1
block = 1
arguments = [{type = "f32", count = 4096, fill = 5, tensor_map = {shape = [64, 64], box = ["width", 8], swizzle = 128}},
             {type = "f32", count = 1, expect = 5}])");
  auto seen = outcomes(tuned(job));
  EXPECT_EQ(seen["width=32"], "ok ");
  EXPECT_THAT(seen["width=3"], StartsWith("over_limit the driver refuses this tensor map"));
}

TEST_F(GpuKernelJob, HipLimitsTheThreadsOfAGridAndNotItsBlocks) {
  use_small("gfx942");
  folder.write("scale.cu", read_file(parent_of(example("")) + "/scale.cu"));
  const std::string job = folder.write("job.toml", R"([space]
vector = [1]
[kernel]
source = "scale.cu"
entry = "scale<1>"
grid = 67108864
block = 64
arguments = [{type = "f32", count = 256, fill = 3}, {type = "f32", count = 256, expect = 6}, {type = "i32", value = 256}])");
  EXPECT_EQ(outcomes(tuned(job))["vector=1"], "over_limit the device allows 67108863 blocks along x, not 67108864");
}

}  // namespace
}  // namespace rigfit::test
