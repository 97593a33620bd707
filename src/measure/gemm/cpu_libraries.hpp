#pragma once

#include "backends/cpu/executor.hpp"
#include "measure/gemm/implementation.hpp"

namespace rigfit::gemm {

// OpenBLAS, MKL and oneDNN, as implementations or as missing.
void add_cpu_libraries(Implementations& implementations, cpu::Cores& cores);

}  // namespace rigfit::gemm
