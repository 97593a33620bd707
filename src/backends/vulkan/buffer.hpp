#pragma once

#include "backends/vulkan/allocation.hpp"

namespace rigfit::vulkan {

inline constexpr int64_t staging_bytes = int64_t{1} << 20;

// Memory that the host cannot map is read and written through `staging`, which all buffers of a queue share.
class QueueBuffer final : public Buffer {
 public:
  QueueBuffer(Queue& queue, const Allocation& staging, int64_t bytes, Memory memory, uint64_t serial)
      : queue_(queue), staging_(staging), allocation_(queue, bytes, memory), serial_(serial) {}

  void write(int64_t offset, std::span<const std::byte> bytes) override;
  void read(int64_t offset, std::span<std::byte> bytes) override;
  void queue_copy_to(const QueueBuffer& target, int64_t bytes) const;

  [[nodiscard]] VkBuffer handle() const { return allocation_.handle(); }
  [[nodiscard]] uint64_t serial() const { return serial_; }  // unlike its handle, no later buffer gets it

 private:
  Queue& queue_;
  const Allocation& staging_;
  Allocation allocation_;
  uint64_t serial_;
};

}  // namespace rigfit::vulkan
