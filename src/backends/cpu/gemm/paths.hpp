#pragma once

#include "backends/cpu/gemm/direct.hpp"
#include "backends/cpu/gemm/dots.hpp"
#include "backends/cpu/gemm/loops.hpp"

namespace rigfit::cpu {

// For fp32, which needs no conversion, and so can be read in place.
template <class Set>
void run_any_path(const GemmTask& task, const Blocking& blocking) {
  switch (blocking.path) {
    case Path::direct:
    case Path::direct_a: return DirectLoops<Set>::run(task, blocking);
    case Path::dots: return DotLoops<Set>::run(task, blocking);
    default: return GemmLoops<Set>::run(task, blocking);
  }
}

}  // namespace rigfit::cpu
