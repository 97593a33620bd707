#include "backends/vulkan/memory_types.hpp"
#include "base/units.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

// As AMD's Windows driver describes an APU: a small device-local heap, and the rest of the RAM.
VkPhysicalDeviceMemoryProperties small_and_large_heaps() {
  constexpr VkMemoryPropertyFlags visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties offered{.memoryTypeCount = 3, .memoryHeapCount = 2};
  offered.memoryHeaps[0] = {256 * MiB, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
  offered.memoryHeaps[1] = {16 * GiB, 0};
  offered.memoryTypes[0] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};
  offered.memoryTypes[1] = {visible, 1};
  offered.memoryTypes[2] = {visible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 1};
  return offered;
}

TEST(VulkanMemory, OnlyAnIntegratedGpuTakesDeviceMemoryFromItsOtherHeaps) {
  const auto types = [](VkDeviceSize bytes, Memory memory, bool is_integrated) {
    return vulkan::memory_types_for(small_and_large_heaps(), {bytes, 1, 0b111}, memory, is_integrated);
  };
  EXPECT_THAT(types(MiB, Memory::device, true), ElementsAre(0, 1));
  EXPECT_THAT(types(GiB, Memory::device, true), ElementsAre(1));
  EXPECT_THAT(types(MiB, Memory::device, false), ElementsAre(0));
  EXPECT_THAT(types(GiB, Memory::device, false), IsEmpty());
  EXPECT_THAT(types(MiB, Memory::pinned_host, false), ElementsAre(2));
}

TEST(VulkanMemory, ABufferMayBeAsLargeAsTheDeviceAllocatesAndBinds) {
  EXPECT_EQ(vulkan::largest_buffer_bytes(4 * GiB - 1, 80 * GiB), 4 * GiB - 4096);
  EXPECT_EQ(vulkan::largest_buffer_bytes(4 * GiB - 1, 2 * GiB), 2 * GiB);
  EXPECT_EQ(vulkan::largest_buffer_bytes(4 * GiB - 1, 0), GiB);
  EXPECT_EQ(vulkan::largest_buffer_bytes(128 * MiB, 2 * GiB), 128 * MiB);
}

}  // namespace
}  // namespace rigfit::test
