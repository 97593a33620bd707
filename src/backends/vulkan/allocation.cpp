#include "backends/vulkan/allocation.hpp"

#include "backends/vulkan/memory_types.hpp"
#include "base/error.hpp"

namespace rigfit::vulkan {
namespace {

VkDeviceMemory allocate(const Queue& queue, const VkMemoryRequirements& needs, Memory memory, bool has_address) {
  VkPhysicalDeviceMemoryProperties offered{};
  queue.vk.vkGetPhysicalDeviceMemoryProperties(queue.physical, &offered);
  const bool is_integrated = queue.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  const std::vector<uint32_t> types = memory_types_for(offered, needs, memory, is_integrated);
  if (types.empty()) throw Error(Failure::out_of_memory, "out of memory: no Vulkan heap can hold the buffer");
  const VkMemoryAllocateFlagsInfo with_address{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                               .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkDeviceMemory storage = VK_NULL_HANDLE;
  VkResult result = VK_SUCCESS;
  for (const uint32_t type : types) {
    const VkMemoryAllocateInfo request{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .pNext = has_address ? &with_address : nullptr,
                                       .allocationSize = needs.size,
                                       .memoryTypeIndex = type};
    result = queue.vk.vkAllocateMemory(queue.device, &request, nullptr, &storage);
    if (result != VK_ERROR_OUT_OF_DEVICE_MEMORY) break;
  }
  check(result, "allocate a buffer");
  return storage;
}

}  // namespace

Allocation::Allocation(Queue& queue, int64_t bytes, Memory memory, VkBufferUsageFlags more_usage) {
  const Instance& vk = queue.vk;
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = static_cast<VkDeviceSize>(bytes),
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_DST_BIT | more_usage};
  check(vk.vkCreateBuffer(queue.device, &info, nullptr, &handle_), "create a buffer");
  cleanup_.add([this, &queue] { queue.vk.vkDestroyBuffer(queue.device, handle_, nullptr); });

  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(queue.device, handle_, &needs);
  const bool has_address = (more_usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0;
  VkDeviceMemory storage = allocate(queue, needs, memory, has_address);
  cleanup_.add([storage, &queue] { queue.vk.vkFreeMemory(queue.device, storage, nullptr); });
  check(vk.vkBindBufferMemory(queue.device, handle_, storage, 0), "bind a buffer");
  if (has_address) {
    const VkBufferDeviceAddressInfo which{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = handle_};
    address_ = vk.require<PFN_vkGetBufferDeviceAddress>("vkGetBufferDeviceAddress")(queue.device, &which);
  }
  if (memory == Memory::device) return;
  void* address = nullptr;
  check(vk.vkMapMemory(queue.device, storage, 0, VK_WHOLE_SIZE, 0, &address), "map a buffer");
  mapped_ = static_cast<std::byte*>(address);
}

}  // namespace rigfit::vulkan
