#pragma once

#include "backends/executor.hpp"
#include "drivers/vulkan.hpp"

namespace rigfit::vulkan {

// The memory types to try for a buffer, the best first. An integrated GPU's heaps are parts of one pool, so its device
// memory may come from any of them.
std::vector<uint32_t> memory_types_for(const VkPhysicalDeviceMemoryProperties& offered,
                                       const VkMemoryRequirements& needs, Memory memory, bool is_integrated);

// The most that can be both allocated and bound as one storage buffer.
int64_t largest_buffer_bytes(VkDeviceSize storage_range, VkDeviceSize largest_allocation);

}  // namespace rigfit::vulkan
