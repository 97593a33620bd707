// Compiles kernels as a job does, with NVIDIA's real compiler.

#include <cstdlib>
#include <filesystem>

#include "backends/cuda/code.hpp"
#include "backends/cuda/source.hpp"
#include "backends/cuda/standard_headers.hpp"
#include "base/format.hpp"
#include "drivers/cuda_toolkits.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

constexpr int driver_cuda = 13000;

constexpr const char* kernel_with_headers = R"(
#include <cuda.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <cmath>
#include <cstdint>
static_assert(sizeof(std::int64_t) == 8 && sizeof(uint16_t) == 2 && INT32_MAX == 0x7fffffff && 1 + FLT_EPSILON > 1);
extern "C" __global__ void entry(const __grid_constant__ CUtensorMap map, float* out) {
  out[0] = std::fmin(FLT_MAX, sqrtf(out[1] * M_PI)) > -INFINITY ? reinterpret_cast<uintptr_t>(&map) : 0;
})";

class CudaSource : public ::testing::Test {
 protected:
  void SetUp() override {
    NEED(*nvrtc_path != 0, "NVRTC");
    set_variable("RIGFIT_CUDA_PATH", parent_of(nvrtc_path));
  }
  void TearDown() override {
    for (const auto& [name, value] : earlier_) apply(name, value);
  }

  void set_variable(const std::string& name, const std::optional<std::string>& value) {
    earlier_.try_emplace(name, environment_variable(name));
    apply(name, value);
  }

 private:
  // NOLINTBEGIN(concurrency-mt-unsafe): the test has one thread
  static void apply(const std::string& name, const std::optional<std::string>& value) {
    if (value) {
      ::setenv(name.c_str(), value->c_str(), 1);
    } else {
      ::unsetenv(name.c_str());
    }
  }
  // NOLINTEND(concurrency-mt-unsafe)

  std::map<std::string, std::optional<std::string>> earlier_;
};

TEST_F(CudaSource, MayIncludeTheUsualHeadersBesideTheToolkits) {
  const KernelSource source{"kernel.cu", formatted("#include <cuda_fp16.h>\n{}", kernel_with_headers), "entry"};
  EXPECT_EQ(compile_cuda_source(source, 90, driver_cuda).parameters.value().front().bytes, 128);
}

TEST_F(CudaSource, EveryBuiltInHeaderCompilesWithoutAToolkit) {
  const HeaderTexts headers = cuda_standard_headers();
  std::string text = kernel_with_headers;
  for (const auto& [name, unused] : headers) text += formatted("\n#include <{}>", name);
  const Compilation result = nvrtc::Compiler(Library({nvrtc_path})).try_compile(text, {}, "sm_90", "entry", headers);
  EXPECT_EQ(result.log, "");
  EXPECT_THAT(result.ptx, HasSubstr(".align 64 .b8 entry_param_0[128]"));
}

TEST_F(CudaSource, AJobsOwnHeaderComesFirst) {
  const Folder folder;
  folder.write("stdint.h", "#define OWN 1");
  const KernelSource source{.file = "kernel.cu",
                            .text = "#include <stdint.h>\n__global__ void entry(int* out) { *out = OWN; }",
                            .entry = "entry",
                            .include_folders = {folder.path()}};
  EXPECT_NE(compile_cuda_source(source, 90, driver_cuda).image, "");
}

TEST_F(CudaSource, FromHopperOnTheUsualTargetHasTheChipsOwnInstructions) {
  Strings refusals;
  for (const auto& [sm, target] :
       std::map<int, std::string>{{89, "sm_89"}, {90, "sm_90a"}, {100, "sm_100a"}, {120, "sm_120a"}})
    EXPECT_EQ(nvrtc_ways(sm, driver_cuda, refusals).at(0).target.name(), target);
}

TEST_F(CudaSource, ToolkitsAreFoundThroughPythonAndNvccOnThePath) {
  const Folder folder;
  for (const char* program : {"venv/bin/python3", "kit/bin/nvcc"})
    std::filesystem::permissions(folder.write(program, ""), std::filesystem::perms::owner_all);
  const std::string from_pip = folder.write("venv/lib/python3.12/site-packages/nvidia/cublas/lib/file", "");
  const std::string from_kit = folder.write("kit/lib64/file", "");
  set_variable("RIGFIT_CUDA_PATH", std::nullopt);
  set_variable("PATH", folder.path("venv/bin") + ":" + folder.path("kit/bin"));
  for (const std::string& file : {from_pip, from_kit})
    EXPECT_THAT(cuda_library_folders(), Contains(real_path(parent_of(file)).value()));
}

}  // namespace
}  // namespace rigfit::test
