// Holds our declarations against NVIDIA's real headers.

// clang-format off
// Ours come first, as the real headers define some of the names as macros.
#include "drivers/cuda.hpp"
#include "drivers/nvrtc.hpp"
#include "drivers/signatures.hpp"

#include <cuda.h>
#include <nvrtc.h>
// clang-format on

TEST(CudaDeclarations, ConstantsHaveTheHeadersValues) {
#define EXPECT_CONSTANT(cuda, hip, value) EXPECT_SAME_CONSTANT(cuda, value)
  RIGFIT_CUDA_CONSTANTS(EXPECT_SAME_CONSTANT)
  RIGFIT_GPU_CONSTANTS(EXPECT_CONSTANT)
}

namespace rigfit::cuda {
namespace {

TEST(CudaDeclarations, SignaturesMatch){RIGFIT_CUDA_FUNCTIONS(EXPECT_SAME_SIGNATURE)
                                            RIGFIT_CUDA_OPTIONAL_FUNCTIONS(EXPECT_SAME_SIGNATURE)}

// A name that the header redirects would bind an obsolete version, with other parameters.
TEST(CudaDeclarations, SymbolsAreTheCurrentVersionsExceptOnPurpose) {
  const Strings kept_for_older_drivers = {"cuDeviceGetUuid"};
#define EXPECT_CURRENT(symbol, parameters) \
  EXPECT_TRUE(std::string(#symbol) == EXPANDED(symbol) || has(kept_for_older_drivers, #symbol)) << #symbol;
  RIGFIT_CUDA_FUNCTIONS(EXPECT_CURRENT)
  RIGFIT_CUDA_OPTIONAL_FUNCTIONS(EXPECT_CURRENT)
}

TEST(CudaDeclarations, ThoseSharedWithHipMatch) {
  using namespace gpu;
#define EXPECT_FUNCTION(cuda, hip, parameters) \
  EXPECT_SAME_SIGNATURE(cuda, parameters)      \
  EXPECT_TRUE(std::string(#cuda) == EXPANDED(cuda) || std::string(#cuda) == "cuEventElapsedTime") << #cuda;
  RIGFIT_GPU_FUNCTIONS(EXPECT_FUNCTION)
  RIGFIT_GPU_OPTIONAL_FUNCTIONS(EXPECT_FUNCTION)
}

TEST(CudaDeclarations, TheComparisonNoticesADifference) {
  EXPECT_NE(test::shape<int(size_t*, int)>(), test::shape<int(unsigned*, int)>());
  EXPECT_NE(test::shape<int(float*)>(), test::shape<int(int*)>());
  EXPECT_NE(test::shape<int(Address)>(), test::shape<int(Address*)>());
}

}  // namespace
}  // namespace rigfit::cuda

namespace rigfit::nvrtc {

TEST(NvrtcDeclarations, SignaturesMatch) { RIGFIT_NVRTC_FUNCTIONS(EXPECT_SAME_SIGNATURE) }

}  // namespace rigfit::nvrtc
