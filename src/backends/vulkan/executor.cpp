#include "backends/vulkan/executor.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <list>
#include <map>

#include "backends/vulkan/allocation.hpp"
#include "backends/vulkan/memory_types.hpp"
#include "backends/vulkan/scene.hpp"
#include "backends/vulkan/shaders.hpp"
#include "backends/vulkan/source_kernel.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/units.hpp"

namespace rigfit {
namespace {

using vulkan::Allocation;
using vulkan::Pipeline;
using vulkan::Queue;

constexpr int64_t staging_bytes = MiB;

void record_copy(Queue& queue, const Allocation& from, const Allocation& to, const VkBufferCopy& region) {
  queue.vk.vkCmdCopyBuffer(queue.commands(), from.handle(), to.handle(), 1, &region);
  queue.order_after_last();
}

struct VulkanBuffer final : Buffer {
  VulkanBuffer(Queue& owner, const Allocation& shared_staging, int64_t bytes, Memory memory)
      : queue(owner), staging(shared_staging), allocation(owner, bytes, memory) {}

  void write(int64_t offset, std::span<const std::byte> bytes) override {
    queue.wait();
    if (allocation.mapped() != nullptr) {
      std::memcpy(allocation.mapped() + offset, bytes.data(), bytes.size());
      return;
    }
    for (size_t done = 0; done < bytes.size(); done += staging_bytes) {
      const size_t size = std::min<size_t>(staging_bytes, bytes.size() - done);
      std::memcpy(staging.mapped(), bytes.data() + done, size);
      record_copy(queue, staging, allocation, {0, static_cast<size_t>(offset) + done, size});
      queue.wait();
    }
  }

  void read(int64_t offset, std::span<std::byte> bytes) override {
    queue.wait();
    if (allocation.mapped() != nullptr) {
      std::memcpy(bytes.data(), allocation.mapped() + offset, bytes.size());
      return;
    }
    for (size_t done = 0; done < bytes.size(); done += staging_bytes) {
      const size_t size = std::min<size_t>(staging_bytes, bytes.size() - done);
      record_copy(queue, allocation, staging, {static_cast<size_t>(offset) + done, 0, size});
      queue.wait();
      std::memcpy(bytes.data() + done, staging.mapped(), size);
    }
  }

  Queue& queue;
  const Allocation& staging;
  Allocation allocation;
};

const Allocation& allocation_of(Buffer& buffer) { return static_cast<VulkanBuffer&>(buffer).allocation; }

struct VulkanKernel : Kernel {
  vulkan::Shader shader;
  Extent usual_block{};
  VkAccelerationStructureKHR scene = VK_NULL_HANDLE;
  // A block's shape and shared memory are fixed when a pipeline is compiled.
  mutable std::map<std::pair<Extent, int64_t>, Pipeline> pipelines;
};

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

class VulkanExecutor final : public Executor {
 public:
  VulkanExecutor(size_t index, const std::string& driver)
      : queue_(index, driver), staging_(queue_, staging_bytes, Memory::pinned_host) {}
  ~VulkanExecutor() override { queue_.vk.vkDeviceWaitIdle(queue_.device); }

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }

  std::unique_ptr<Buffer> allocate(int64_t bytes, Memory memory) override {
    queue_.wait();
    sets_ = std::make_shared<Sets>();  // the new buffer may get the handle of a freed one
    return std::make_unique<VulkanBuffer>(queue_, staging_, bytes, memory);
  }

  const Kernel& load(KernelId id) override {
    if (const auto known = loaded_.find(id); known != loaded_.end()) return *known->second;
    Kernel& kernel = add_kernel(vulkan::benchmark_shader(queue_.features, id), capabilities_.group_size);
    if (id == KernelId::fma_int8) kernel.recurrence = Recurrence::add_own_dot;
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

  const Kernel& load_ray_kernel(Primitive primitive, std::span<const Point3> points) override {
    VulkanKernel& kernel = add_kernel(vulkan::ray_shader(queue_.features, primitive), capabilities_.group_size);
    kernel.scene = scenes_.emplace_back(queue_, primitive, points).handle();
    return kernel;
  }

  void launch(const Launch& launch) override {
    const auto& kernel = static_cast<const VulkanKernel&>(*launch.kernel);
    if (launch.buffers.size() != kernel.shader.buffers)
      throw Error(Failure::bad_input,
                  formatted("the shader takes {} buffers, not {}", kernel.shader.buffers, launch.buffers.size()));
    Pipeline& pipeline = pipeline_for(kernel, launch.block.value_or(kernel.usual_block), launch.shared_bytes);
    std::vector<VkBuffer> bound;
    std::vector<VkDescriptorBufferInfo> whole;
    for (Buffer* buffer : launch.buffers)
      whole.push_back({bound.emplace_back(allocation_of(*buffer).handle()), 0, VK_WHOLE_SIZE});
    const auto& set = (*sets_)[&pipeline].try_emplace(bound, queue_, pipeline, whole, kernel.scene).first->second;
    pipeline.dispatch(set.handle(), std::as_bytes(std::span(launch.scalars)), {launch.groups, 1, 1});
  }

  void copy(Buffer& from, Buffer& to, int64_t bytes) override {
    record_copy(queue_, allocation_of(from), allocation_of(to), {0, 0, static_cast<VkDeviceSize>(bytes)});
  }

  void flush() override { queue_.flush(); }
  void wait() override { queue_.wait(); }

  std::optional<double> time(const std::function<void()>& enqueue) override {
    queue_.start_timer();
    enqueue();
    return queue_.stop_timer();
  }

  std::unique_ptr<SourceKernel> compile(const KernelSource& source) override {
    return vulkan::compile_source_kernel(queue_, source, [](Buffer& buffer) { return allocation_of(buffer).handle(); });
  }

  std::function<void()> capture(const std::function<void()>& enqueue) override {
    return [kept = sets_, replay = queue_.capture(enqueue)] { replay(); };
  }

 private:
  // Sets are kept, as an application would keep them, so that a launch costs only its recording.
  using Sets = std::map<const Pipeline*, std::map<std::vector<VkBuffer>, vulkan::DescriptorSet>>;

  VulkanKernel& add_kernel(const vulkan::Shader& shader, int64_t group_size) {
    VulkanKernel& kernel = kernels_.emplace_back();
    kernel.shader = shader;
    kernel.usual_block = {group_size, 1, 1};
    pipeline_for(kernel, kernel.usual_block, 0);  // now, so that no timed launch pays for it
    return kernel;
  }

  Pipeline& pipeline_for(const VulkanKernel& kernel, const Extent& block, int64_t shared_bytes) {
    const std::pair shape(block, shared_bytes);
    if (const auto known = kernel.pipelines.find(shape); known != kernel.pipelines.end()) return known->second;
    vulkan::require_block(queue_, block, shared_bytes);
    return kernel.pipelines.try_emplace(shape, queue_, vulkan::with_block(kernel.shader, block, shared_bytes))
        .first->second;
  }

  Queue queue_;
  Allocation staging_;
  Capabilities capabilities_ = capabilities_of(queue_);
  std::list<vulkan::Scene> scenes_;
  std::list<VulkanKernel> kernels_;
  std::map<KernelId, const Kernel*> loaded_;
  std::shared_ptr<Sets> sets_ = std::make_shared<Sets>();
};

}  // namespace

std::unique_ptr<Executor> open_vulkan(int64_t index, const std::string& driver) {
  return std::make_unique<VulkanExecutor>(static_cast<size_t>(index), driver);
}

}  // namespace rigfit
