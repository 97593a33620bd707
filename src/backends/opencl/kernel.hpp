#pragma once

#include "backends/opencl/queue.hpp"

namespace rigfit::opencl {

// From a program that outlives the kernel. Throws Failure::unsupported where the program has left it out.
std::unique_ptr<Kernel> built_in_kernel(Queue& queue, const Capabilities& capabilities, cl_program program,
                                        KernelId id);

// Throws CompileError.
std::unique_ptr<Kernel> compile_source_kernel(Queue& queue, const Capabilities& capabilities,
                                              const KernelSource& source);

}  // namespace rigfit::opencl
