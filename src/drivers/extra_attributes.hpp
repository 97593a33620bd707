#pragma once

#include "drivers/binding.hpp"

// Device attributes that only the probe reads. tests/drivers checks them against the real headers.
namespace rigfit::cuda {

#define RIGFIT_CUDA_TEXTURE_CONSTANTS(X)              \
  X(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, 21)  \
  X(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, 22)  \
  X(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT, 23) \
  X(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, 24)  \
  X(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT, 25) \
  X(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH, 26)

RIGFIT_CUDA_TEXTURE_CONSTANTS(RIGFIT_DECLARE_CONSTANT)

}  // namespace rigfit::cuda

namespace rigfit::hip {

RIGFIT_DECLARE_CONSTANT(hipDeviceAttributeTotalConstantMemory, 83)

}  // namespace rigfit::hip
