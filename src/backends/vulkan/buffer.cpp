#include "backends/vulkan/buffer.hpp"

#include <algorithm>
#include <cstring>

namespace rigfit::vulkan {
namespace {

void record_copy(Queue& queue, const Allocation& from, const Allocation& to, const VkBufferCopy& region) {
  queue.vk.vkCmdCopyBuffer(queue.commands(), from.handle(), to.handle(), 1, &region);
  queue.order_after_last();
}

}  // namespace

void QueueBuffer::write(int64_t offset, std::span<const std::byte> bytes) {
  queue_.wait();
  if (allocation_.mapped() != nullptr) {
    std::memcpy(allocation_.mapped() + offset, bytes.data(), bytes.size());
    return;
  }
  for (size_t done = 0; done < bytes.size(); done += staging_bytes) {
    const size_t size = std::min<size_t>(staging_bytes, bytes.size() - done);
    std::memcpy(staging_.mapped(), bytes.data() + done, size);
    record_copy(queue_, staging_, allocation_, {0, static_cast<size_t>(offset) + done, size});
    queue_.wait();
  }
}

void QueueBuffer::read(int64_t offset, std::span<std::byte> bytes) {
  queue_.wait();
  if (allocation_.mapped() != nullptr) {
    std::memcpy(bytes.data(), allocation_.mapped() + offset, bytes.size());
    return;
  }
  for (size_t done = 0; done < bytes.size(); done += staging_bytes) {
    const size_t size = std::min<size_t>(staging_bytes, bytes.size() - done);
    record_copy(queue_, allocation_, staging_, {static_cast<size_t>(offset) + done, 0, size});
    queue_.wait();
    std::memcpy(bytes.data() + done, staging_.mapped(), size);
  }
}

void QueueBuffer::queue_copy_to(const QueueBuffer& target, int64_t bytes) const {
  record_copy(queue_, allocation_, target.allocation_, {0, 0, static_cast<VkDeviceSize>(bytes)});
}

}  // namespace rigfit::vulkan
