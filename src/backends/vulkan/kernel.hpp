#pragma once

#include "backends/vulkan/pipeline.hpp"

namespace rigfit::vulkan {

// Its pipeline for that group size is compiled at once, so that no timed launch pays for it.
std::unique_ptr<Kernel> built_in_kernel(Queue& queue, const Shader& shader, int64_t group_size,
                                        VkAccelerationStructureKHR scene);

// Throws CompileError.
std::unique_ptr<Kernel> compile_source_kernel(Queue& queue, const KernelSource& source);

}  // namespace rigfit::vulkan
