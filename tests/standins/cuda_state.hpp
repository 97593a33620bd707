#pragma once

// CUDA 13's header renames some functions; a real driver exports the old versions too.
#include <cuda.h>
#undef cuDeviceGetUuid
#undef cuEventElapsedTime

#include "machine.hpp"

namespace standin {

inline constexpr int max_shared_bytes = 101376;  // of a block that asks, as on sm_86

// The devices that CUDA enumerates, after its ordering and mask; null before cuInit or for a bad ordinal.
const Value* cuda_device(int ordinal);

// Leaves the image's bytes in `whole`.
CUresult accept_image(const char* image, const Value& gpu, std::string& whole);

}  // namespace standin
