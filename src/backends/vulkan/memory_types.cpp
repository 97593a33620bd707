#include "backends/vulkan/memory_types.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/units.hpp"

namespace rigfit::vulkan {

// Device memory comes from the largest device-local heap, since a small one may be just the PCIe window.
// Host memory should be cached and, on a discrete card, not on the card.
std::vector<uint32_t> memory_types_for(const VkPhysicalDeviceMemoryProperties& offered,
                                       const VkMemoryRequirements& needs, Memory memory, bool is_integrated) {
  const bool for_host = memory == Memory::pinned_host;
  const auto has_flags = [&](uint32_t type, VkMemoryPropertyFlags flags) {
    return (offered.memoryTypes[type].propertyFlags & flags) == flags;
  };
  const auto heap_bytes = [&](uint32_t type) { return offered.memoryHeaps[offered.memoryTypes[type].heapIndex].size; };
  VkMemoryPropertyFlags required = is_integrated ? 0 : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  if (for_host) required = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  std::vector<uint32_t> types;
  for (uint32_t type = 0; type < offered.memoryTypeCount; ++type) {
    if ((needs.memoryTypeBits >> type & 1U) != 0 && has_flags(type, required) && heap_bytes(type) >= needs.size)
      types.push_back(type);
  }
  const auto merit = [&](uint32_t type) {
    return std::tuple(has_flags(type, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != for_host,
                      for_host && has_flags(type, VK_MEMORY_PROPERTY_HOST_CACHED_BIT), heap_bytes(type));
  };
  std::stable_sort(types.begin(), types.end(), [&](uint32_t a, uint32_t b) { return merit(a) > merit(b); });

  // A heap that is full is full for all of its types.
  std::set<uint32_t> heaps;
  std::vector<uint32_t> chosen;
  for (const uint32_t type : types) {
    if (heaps.insert(offered.memoryTypes[type].heapIndex).second) chosen.push_back(type);
    if (!is_integrated) break;
  }
  return chosen;
}

int64_t largest_buffer_bytes(VkDeviceSize storage_range, VkDeviceSize largest_allocation) {
  // Every driver must allocate 1 GiB, whether it tells its limit or not.
  const VkDeviceSize bytes = std::min(storage_range, std::max<VkDeviceSize>(largest_allocation, GiB));
  return static_cast<int64_t>(bytes) / 4096 * 4096;  // a buffer takes whole pages
}

}  // namespace rigfit::vulkan
