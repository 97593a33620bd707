#pragma once

#include "backends/gpu/buffer.hpp"

namespace rigfit::gpu {

// A function of a module that outlives the kernel.
std::unique_ptr<Kernel> kernel_of(const Queue& queue, const Capabilities& capabilities, Function function);

// Loads the code as a module of the kernel's own.
std::unique_ptr<Kernel> load_source_kernel(const Queue& queue, const Capabilities& capabilities, CompiledSource code);

std::optional<int64_t> attribute_of(const Calls& calls, Function function, int which);

}  // namespace rigfit::gpu
