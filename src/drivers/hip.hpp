#pragma once

#include <array>
#include <cstddef>

#include "drivers/gpu_calls.hpp"

// The part of the HIP runtime that rigfit calls, beyond gpu_calls.hpp. tests/drivers checks it against a real
// hip_runtime_api.h.
namespace rigfit::hip {

using Result = int;

// These numbers have held since HIP 5.0; retired attributes keep their places.
#define RIGFIT_HIP_CONSTANTS(X)                    \
  X(hipSuccess, 0)                                 \
  X(hipErrorInvalidValue, 1)                       \
  X(hipErrorNoDevice, 100)                         \
  X(hipErrorInvalidDevice, 101)                    \
  X(hipDeviceAttributeClockRate, 5)                \
  X(hipDeviceAttributeIntegrated, 16)              \
  X(hipDeviceAttributeL2CacheSize, 19)             \
  X(hipDeviceAttributeMaxThreadsPerBlock, 56)      \
  X(hipDeviceAttributeMemoryBusWidth, 59)          \
  X(hipDeviceAttributeMemoryClockRate, 60)         \
  X(hipDeviceAttributeMultiprocessorCount, 63)     \
  X(hipDeviceAttributeMaxSharedMemoryPerBlock, 74) \
  X(hipDeviceAttributeWarpSize, 87)

#define RIGFIT_HIP_FUNCTIONS(X)              \
  X(hipRuntimeGetVersion, (int*))            \
  X(hipGetDeviceCount, (int*))               \
  X(hipDeviceGetName, (char*, int, int))     \
  X(hipDeviceTotalMem, (size_t*, int))       \
  X(hipDeviceGetPCIBusId, (char*, int, int)) \
  X(hipDeviceGetAttribute, (int*, int, int))

// The probe does without these.
#define RIGFIT_HIP_OPTIONAL_FUNCTIONS(X)        \
  X(hipSetDevice, (int))                        \
  X(hipDeviceEnablePeerAccess, (int, unsigned)) \
  X(hipMemcpyPeerAsync, (gpu::Address, int, gpu::Address, int, size_t, gpu::Stream))

RIGFIT_HIP_CONSTANTS(RIGFIT_DECLARE_CONSTANT)

struct Runtime {
  explicit Runtime(Library loaded) : library(std::move(loaded)) {}

  // "gfx90a:sramecc+:xnack-", or empty.
  [[nodiscard]] std::string target_id(int device) const;

  Library library;
  RIGFIT_HIP_FUNCTIONS(RIGFIT_BIND_REQUIRED)
  RIGFIT_HIP_OPTIONAL_FUNCTIONS(RIGFIT_BIND_OPTIONAL)
};

void check(Result status, const char* action);

// The folders of ROCm installations, and each way to load libNAME.so.MAJOR from them, newest major first.
Strings rocm_prefixes();
Strings rocm_library_candidates(const std::string& name);

}  // namespace rigfit::hip
