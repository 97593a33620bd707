// Holds our declarations of CLBlast and cuBLASLt against the real headers.

#include "drivers/gpu_blas.hpp"
#include "drivers/signatures.hpp"
#include "support/support.hpp"

#if __has_include(<clblast_c.h>)
#include <clblast_c.h>

TEST(GpuBlasHeader, ClBlastConstants) { RIGFIT_CLBLAST_CONSTANTS(EXPECT_SAME_CONSTANT) }

namespace rigfit::cl_blast {
TEST(GpuBlasHeader, ClBlast) { RIGFIT_CLBLAST_FUNCTIONS(EXPECT_SAME_SIGNATURE) }
}  // namespace rigfit::cl_blast
#else
TEST(GpuBlasHeader, ClBlast) { NEED(false, "CLBlast's header"); }
#endif

#ifdef RIGFIT_HAS_CUBLAS_HEADER
#include <cublasLt.h>

TEST(GpuBlasHeader, CublasLtConstants) { RIGFIT_CUBLASLT_CONSTANTS(EXPECT_SAME_CONSTANT) }

namespace rigfit::cublaslt {
TEST(GpuBlasHeader, CublasLt) {
  RIGFIT_CUBLASLT_FUNCTIONS(EXPECT_SAME_SIGNATURE)
  EXPECT_EQ(offsetof(Suggestion, state), offsetof(cublasLtMatmulHeuristicResult_t, state));
}
}  // namespace rigfit::cublaslt
#else
TEST(GpuBlasHeader, CublasLt) { NEED(false, "cuBLASLt's header"); }
#endif
