#pragma once

#include "drivers/compiler_output.hpp"

namespace rigfit {

// NVRTC has no C or C++ library, and cannot read the host's. These hold the types and constants that kernels take from
// the commonest headers, and a <cuda.h> with CUtensorMap alone. The functions of <math.h> are built into the compiler.
HeaderTexts cuda_standard_headers();

}  // namespace rigfit
