#include "backends/executor.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <map>

#include "backends/vulkan/buffer.hpp"
#include "backends/vulkan/kernel.hpp"
#include "backends/vulkan/memory_types.hpp"
#include "backends/vulkan/scene.hpp"
#include "backends/vulkan/shaders.hpp"

namespace rigfit {
namespace {

using vulkan::Allocation;
using vulkan::Queue;
using vulkan::QueueBuffer;

Capabilities capabilities_of(const Queue& queue) {
  const VkPhysicalDeviceLimits& limits = queue.properties.limits;
  const bool on_cpu = queue.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  VkPhysicalDeviceMaintenance3Properties more{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &more};
  queue.vk.vkGetPhysicalDeviceProperties2(queue.physical, &all);
  const auto heap = queue.vk.main_heap(queue.physical);
  const uint32_t max_group_size = std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]);
  return {.kernels = "embedded SPIR-V",
          .runs_on_cpu = on_cpu,
          .shares_host_memory = queue.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
          .has_fp64 = queue.features.fp64,
          .copies_pageable_memory = false,
          // A CPU driver runs one vector of items at a time.
          .group_size = on_cpu ? 16 : std::bit_floor(std::min(256U, max_group_size)),
          .max_group_size = max_group_size,
          .max_shared_bytes = limits.maxComputeSharedMemorySize,
          .max_groups = std::min<int64_t>(limits.maxComputeWorkGroupCount[0], int64_t{1} << 23),
          .max_loop_turns = on_cpu ? 60000 : std::numeric_limits<int32_t>::max(),  // lavapipe stops at 65535
          .max_buffer_bytes = vulkan::largest_buffer_bytes(limits.maxStorageBufferRange, more.maxMemoryAllocationSize),
          .free_bytes = heap.free_bytes.value_or(heap.bytes)};
}

class VulkanExecutor final : public Executor, public Graphs, public RayQueries {
 public:
  VulkanExecutor(size_t index, const std::string& driver)
      : queue_(index, driver), staging_(queue_, vulkan::staging_bytes, Memory::pinned_host) {}
  ~VulkanExecutor() override { queue_.vk.vkDeviceWaitIdle(queue_.device); }

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }

  std::unique_ptr<Buffer> allocate(int64_t bytes, Memory memory) override {
    return std::make_unique<QueueBuffer>(queue_, staging_, bytes, memory, ++buffers_made_);
  }

  Kernel& load(KernelId id) override {
    if (const auto known = loaded_.find(id); known != loaded_.end()) return *known->second;
    Kernel& kernel = add_kernel(vulkan::benchmark_shader(queue_.features, id), capabilities_.group_size);
    kernel.recurrence = info_of(id).recurrence;
    loaded_[id] = &kernel;
    return kernel;
  }

  std::vector<MatrixKernel> load_matrix_kernels(Number input) override {
    std::vector<MatrixKernel> kernels;
    for (const auto& [shader, instruction] : vulkan::matrix_shaders(queue_, input)) {
      const int64_t subgroups = std::clamp<int64_t>(capabilities_.group_size / instruction.lanes, 1, 4);
      kernels.push_back(
          {&add_kernel(shader, subgroups * instruction.lanes), instruction, subgroups * instruction.chains});
    }
    return kernels;
  }

  Kernel& load_ray_kernel(Primitive primitive, std::span<const Point3> points) override {
    const vulkan::Shader shader = vulkan::ray_shader(queue_.features, primitive);
    return add_kernel(shader, capabilities_.group_size, scenes_.emplace_back(queue_, primitive, points).handle());
  }

  void copy(Buffer& from, Buffer& to, int64_t bytes) override {
    static_cast<QueueBuffer&>(from).queue_copy_to(static_cast<QueueBuffer&>(to), bytes);
  }

  void flush() override { queue_.flush(); }
  void wait() override { queue_.wait(); }

  std::optional<double> time(const std::function<void()>& enqueue) override {
    queue_.start_timer();
    enqueue();
    return queue_.stop_timer();
  }

  std::unique_ptr<Kernel> compile(const KernelSource& source) override {
    return vulkan::compile_source_kernel(queue_, source);
  }

  std::function<void()> capture(const std::function<void()>& enqueue) override { return queue_.capture(enqueue); }

 private:
  Kernel& add_kernel(const vulkan::Shader& shader, int64_t group_size,
                     VkAccelerationStructureKHR scene = VK_NULL_HANDLE) {
    return *kernels_.emplace_back(vulkan::built_in_kernel(queue_, shader, group_size, scene));
  }

  Queue queue_;
  Allocation staging_;
  Capabilities capabilities_ = capabilities_of(queue_);
  std::list<vulkan::Scene> scenes_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  std::map<KernelId, Kernel*> loaded_;
  uint64_t buffers_made_ = 0;
};

}  // namespace

template <>
std::unique_ptr<Executor> open_backend<Backend::vulkan>(int64_t index, const std::string& driver) {
  return std::make_unique<VulkanExecutor>(static_cast<size_t>(index), driver);
}

}  // namespace rigfit
