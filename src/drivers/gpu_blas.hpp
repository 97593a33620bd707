#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "drivers/gpu_calls.hpp"
#include "drivers/opencl.hpp"

// The vendors' GEMM libraries. tests/drivers checks cuBLASLt and CLBlast against their real headers.
namespace rigfit::cublaslt {

using Result = int;
using Handle = struct OpaqueCublasLt*;

// The library allocates these; only their sizes are public.
struct Operation {
  std::array<uint64_t, 32> data;
};
struct Layout {
  std::array<uint64_t, 8> data;
};
struct Preference {
  std::array<uint64_t, 8> data;
};
struct Algorithm {
  std::array<uint64_t, 8> data;
};

struct Suggestion {
  Algorithm algorithm;
  size_t workspace_bytes;
  Result state;
  float waves;
  std::array<int, 4> reserved;
};

#define RIGFIT_CUBLASLT_CONSTANTS(X) \
  X(CUBLAS_STATUS_NOT_SUPPORTED, 15) \
  X(CUDA_R_32F, 0)                   \
  X(CUDA_R_16F, 2)                   \
  X(CUDA_R_16BF, 14)                 \
  X(CUBLAS_COMPUTE_32F, 68)          \
  X(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1)

#define RIGFIT_CUBLASLT_FUNCTIONS(X)                                                                           \
  X(cublasLtCreate, (Handle*))                                                                                 \
  X(cublasLtDestroy, (Handle))                                                                                 \
  X(cublasLtMatmulDescCreate, (Operation**, int, int))                                                         \
  X(cublasLtMatmulDescDestroy, (Operation*))                                                                   \
  X(cublasLtMatrixLayoutCreate, (Layout**, int, uint64_t, uint64_t, int64_t))                                  \
  X(cublasLtMatrixLayoutDestroy, (Layout*))                                                                    \
  X(cublasLtMatmulPreferenceCreate, (Preference**))                                                            \
  X(cublasLtMatmulPreferenceDestroy, (Preference*))                                                            \
  X(cublasLtMatmulPreferenceSetAttribute, (Preference*, int, const void*, size_t))                             \
  X(cublasLtMatmulAlgoGetHeuristic,                                                                            \
    (Handle, Operation*, Layout*, Layout*, Layout*, Layout*, Preference*, int, Suggestion*, int*))             \
  X(cublasLtMatmul, (Handle, Operation*, const void*, const void*, Layout*, const void*, Layout*, const void*, \
                     const void*, Layout*, void*, Layout*, const Algorithm*, void*, size_t, gpu::Stream))

RIGFIT_CUBLASLT_CONSTANTS(RIGFIT_DECLARE_CONSTANT)

struct Api {
  Library library;
  size_t (*cublasLtGetVersion)() = library.require<size_t()>("cublasLtGetVersion");
  RIGFIT_CUBLASLT_FUNCTIONS(RIGFIT_BIND_REQUIRED)
};

}  // namespace rigfit::cublaslt

namespace rigfit::roc_blas {

using Result = int;
using Handle = struct OpaqueRocblas*;

#define RIGFIT_ROCBLAS_CONSTANTS(X) \
  X(rocblas_operation_none, 111)    \
  X(rocblas_datatype_f16_r, 150)    \
  X(rocblas_datatype_f32_r, 151)    \
  X(rocblas_datatype_bf16_r, 168)   \
  X(rocblas_gemm_algo_standard, 0)

#define RIGFIT_ROCBLAS_FUNCTIONS(X)                                                                               \
  X(rocblas_create_handle, (Handle*))                                                                             \
  X(rocblas_destroy_handle, (Handle))                                                                             \
  X(rocblas_set_stream, (Handle, gpu::Stream))                                                                    \
  X(rocblas_get_version_string, (char*, size_t))                                                                  \
  X(rocblas_gemm_ex, (Handle, int, int, int, int, int, const void*, const void*, int, int, const void*, int, int, \
                      const void*, const void*, int, int, void*, int, int, int, int, int32_t, uint32_t))

RIGFIT_ROCBLAS_CONSTANTS(RIGFIT_DECLARE_CONSTANT)

struct Api {
  Library library;
  RIGFIT_ROCBLAS_FUNCTIONS(RIGFIT_BIND_REQUIRED)
};

}  // namespace rigfit::roc_blas

namespace rigfit::cl_blast {

using Result = int;

#define RIGFIT_CLBLAST_CONSTANTS(X) \
  X(CLBlastLayoutRowMajor, 101)     \
  X(CLBlastTransposeNo, 111)

#define RIGFIT_CLBLAST_FUNCTIONS(X)                                                                                    \
  X(CLBlastClearCache, ())                                                                                             \
  X(CLBlastSGemmTempBufferSize, (int, int, int, size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t,        \
                                 size_t, cl_command_queue*, size_t*))                                                  \
  X(CLBlastSgemmWithTempBuffer, (int, int, int, size_t, size_t, size_t, float, cl_mem, size_t, size_t, cl_mem, size_t, \
                                 size_t, float, cl_mem, size_t, size_t, cl_command_queue*, cl_event*, cl_mem))

RIGFIT_CLBLAST_CONSTANTS(RIGFIT_DECLARE_CONSTANT)

struct Api {
  Library library;
  RIGFIT_CLBLAST_FUNCTIONS(RIGFIT_BIND_REQUIRED)
};

}  // namespace rigfit::cl_blast
