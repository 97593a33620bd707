#include "backends/gpu/buffer.hpp"

#include <cstring>

namespace rigfit::gpu {

StreamBuffer::StreamBuffer(const Queue& queue, size_t bytes, Memory memory, int on) : queue_(queue), device_(on) {
  const Calls& calls = queue.calls;
  if (on != queue.device) queue.session.make_current(on);
  const Result status =
      memory == Memory::device ? calls.cuMemAlloc_v2(&address, bytes) : calls.cuMemHostAlloc(&pinned_, bytes, 0);
  if (on != queue.device) queue.session.make_current(queue.device);
  calls.check(status, "allocate a buffer");
}

// With unified addressing the driver knows whose memory it is, whichever device is current.
StreamBuffer::~StreamBuffer() {
  if (pinned_ != nullptr) {
    queue_.calls.cuMemFreeHost(pinned_);
  } else {
    queue_.calls.cuMemFree_v2(address);
  }
}

void StreamBuffer::write(int64_t offset, std::span<const std::byte> bytes) {
  if (pinned_ == nullptr) {
    queue_.calls.check(queue_.calls.cuMemcpyHtoDAsync_v2(address + offset, bytes.data(), bytes.size(), queue_.stream),
                       "write a buffer");
  }
  queue_.wait();
  if (pinned_ != nullptr) std::memcpy(static_cast<std::byte*>(pinned_) + offset, bytes.data(), bytes.size());
}

void StreamBuffer::read(int64_t offset, std::span<std::byte> bytes) {
  if (pinned_ == nullptr) {
    queue_.calls.check(queue_.calls.cuMemcpyDtoHAsync_v2(bytes.data(), address + offset, bytes.size(), queue_.stream),
                       "read a buffer");
  }
  queue_.wait();
  if (pinned_ != nullptr) std::memcpy(bytes.data(), static_cast<std::byte*>(pinned_) + offset, bytes.size());
}

void StreamBuffer::queue_copy_to(const StreamBuffer& target, size_t bytes) const {
  const Calls& calls = queue_.calls;
  Stream stream = queue_.stream;
  calls.check(pinned_ != nullptr          ? calls.cuMemcpyHtoDAsync_v2(target.address, pinned_, bytes, stream)
              : target.pinned_ != nullptr ? calls.cuMemcpyDtoHAsync_v2(target.pinned_, address, bytes, stream)
              : device_ == target.device_
                  ? calls.cuMemcpyDtoDAsync_v2(target.address, address, bytes, stream)
                  : queue_.session.copy_between(target.address, target.device_, address, device_, bytes, stream),
              "queue a copy");
}

}  // namespace rigfit::gpu
