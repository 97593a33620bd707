// Holds our declarations against AMD's real header.

#ifdef RIGFIT_HAS_HIP_HEADER
#define __HIP_DISABLE_CPP_FUNCTIONS__  // NOLINT(bugprone-reserved-identifier)
#define __HIP_PLATFORM_AMD__           // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#endif

#include "drivers/extra_attributes.hpp"
#include "drivers/hip.hpp"
#include "drivers/hiprtc.hpp"
#include "drivers/signatures.hpp"
#include "support/support.hpp"

#ifdef RIGFIT_HAS_HIP_HEADER
TEST(HipDeclarations, ConstantsHaveTheHeadersValues) {
#define EXPECT_CONSTANT(cuda, hip, value) EXPECT_SAME_CONSTANT(hip, value)
  RIGFIT_GPU_CONSTANTS(EXPECT_CONSTANT)
  RIGFIT_HIP_CONSTANTS(EXPECT_SAME_CONSTANT)
  EXPECT_EQ(rigfit::hip::hipDeviceAttributeTotalConstantMemory, hipDeviceAttributeTotalConstantMemory);
}
#endif

namespace rigfit::hip {

#ifdef RIGFIT_HAS_HIP_HEADER

// HIP's device addresses are pointers, and ours integers of the same size.
template <class Signature>
std::string shape() {
  std::string text = test::shape<Signature>();
  for (size_t at = 0; (at = text.find("opaque*")) != std::string::npos;) text.replace(at, 7, "int8");
  return text;
}

// The header adds templates to some functions; this picks the plain one.
template <class... Parameters>
auto plain(hipError_t (* /*function*/)(Parameters...)) -> hipError_t (*)(Parameters...);

TEST(HipDeclarations, ThoseSharedWithCudaMatch) {
  using namespace gpu;
#define EXPECT_OWN(hip, parameters)                                                             \
  EXPECT_EQ(shape<Result parameters>(), shape<std::remove_pointer_t<decltype(plain(::hip))>>()) \
      << #hip;  // NOLINT(bugprone-macro-parentheses)
#define EXPECT_SHARED(cuda, hip, parameters) EXPECT_OWN(hip, parameters)
  RIGFIT_GPU_FUNCTIONS(EXPECT_SHARED)
  RIGFIT_GPU_OPTIONAL_FUNCTIONS(EXPECT_SHARED)
  RIGFIT_HIP_OPTIONAL_FUNCTIONS(EXPECT_OWN)
}

TEST(HipDeclarations, ThoseOfTheCompilerMatch) {
  using hiprtc::Program;
#define EXPECT_RENAMED(member, symbol, parameters) EXPECT_SAME_SIGNATURE(symbol, parameters)
  RIGFIT_HIPRTC_FUNCTIONS(EXPECT_RENAMED)
}
#endif

TEST(HipDeclarations, MatchTheHeader) {
#ifdef RIGFIT_HAS_HIP_HEADER
  RIGFIT_HIP_FUNCTIONS(EXPECT_SAME_SIGNATURE)
  EXPECT_GE(offsetof(hipDeviceProp_t, gcnArchName), 256);
  EXPECT_LE(sizeof(hipDeviceProp_t), 8192);
#else
  NEED(false, "hip_runtime_api.h");
#endif
}

}  // namespace rigfit::hip
