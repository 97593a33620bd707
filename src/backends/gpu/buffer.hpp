#pragma once

#include "backends/gpu/session.hpp"

namespace rigfit::gpu {

struct Queue {
  Session& session;
  const Calls& calls;
  int device = 0;
  Stream stream = nullptr;

  void wait() const { calls.check(calls.cuStreamSynchronize(stream), "finish the queued work"); }
};

class StreamBuffer final : public Buffer {
 public:
  // `on` may be another device than the queue's; the buffer then serves only `copy`.
  StreamBuffer(const Queue& queue, size_t bytes, Memory memory, int on);
  ~StreamBuffer() override;

  void write(int64_t offset, std::span<const std::byte> bytes) override;
  void read(int64_t offset, std::span<std::byte> bytes) override;
  void queue_copy_to(const StreamBuffer& target, size_t bytes) const;
  [[nodiscard]] const Queue& queue() const { return queue_; }

  Address address = 0;

 private:
  const Queue& queue_;
  int device_;
  void* pinned_ = nullptr;
};

}  // namespace rigfit::gpu
