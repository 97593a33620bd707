#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/kernel.hpp"
#include "backends/kernels.hpp"
#include "backends/matrix_instructions.hpp"
#include "backends/rays.hpp"
#include "model/backend.hpp"

namespace rigfit {

struct Capabilities {
  std::string kernels;  // where the code comes from, in words
  bool runs_on_cpu = false;
  bool shares_host_memory = false;
  bool has_fp64 = false;
  bool copies_pageable_memory = true;  // by itself, in a buffer's `read` and `write`
  bool has_costly_launches = false;    // each takes microseconds of the host's time, but binding takes next to none
  int64_t group_size = 1;              // of a launch that names no block
  int64_t max_group_size = 1;          // of one that does
  int64_t max_shared_bytes = 0;
  int64_t max_groups = std::numeric_limits<int32_t>::max();
  int64_t max_loop_turns = std::numeric_limits<int32_t>::max();  // of all loops of one item together
  int64_t vector_bytes = 16;                                     // what a streaming kernel moves at a time
  int64_t max_buffer_bytes = std::numeric_limits<int64_t>::max();
  int64_t free_bytes = 0;  // the whole memory, where the API does not tell what is free
  std::optional<int64_t> compute_units;
};

enum class Memory { device, pinned_host };

// Reads and writes wait for the queue. A buffer must go before its executor, and only while the queue is idle.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  virtual void write(int64_t offset, std::span<const std::byte> bytes) = 0;
  virtual void read(int64_t offset, std::span<std::byte> bytes) = 0;
};

struct MatrixKernel {
  Kernel* kernel = nullptr;
  MatrixInstruction instruction;
  int64_t accumulators_per_group = 1;
};

// A short way to write the Dispatch of a built-in kernel.
struct Launch {
  Kernel* kernel = nullptr;
  int64_t groups = 1;
  std::vector<Buffer*> buffers;
  std::vector<uint32_t> scalars;
  std::optional<Extent> block;
  int64_t shared_bytes = 0;  // dynamic
};

// What only some APIs offer.

class Graphs {
 public:
  virtual ~Graphs() = default;

  // Records what `enqueue` queues, without running it. The result queues it all again; it goes as a buffer does.
  virtual std::function<void()> capture(const std::function<void()>& enqueue) = 0;
};

class RayQueries {
 public:
  virtual ~RayQueries() = default;

  // Builds an acceleration structure over these primitives, and gives the kernel that traces it.
  virtual Kernel& load_ray_kernel(Primitive primitive, std::span<const Point3> points) = 0;
};

class Peers {
 public:
  // Memory of another device of this back end, for `copy` alone.
  struct PeerBuffer {
    std::unique_ptr<Buffer> buffer;
    bool direct = false;  // otherwise copies pass through the host
  };

  virtual ~Peers() = default;

  virtual PeerBuffer allocate_on_peer(int64_t index, int64_t bytes) = 0;
};

// One device through one back end, with a single in-order queue. Used from one thread. Failures throw Error.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  [[nodiscard]] virtual const Capabilities& capabilities() const = 0;
  virtual std::unique_ptr<Buffer> allocate(int64_t bytes, Memory memory) = 0;
  // The executor owns the kernel. Throws Failure::unsupported where the device cannot run it.
  virtual Kernel& load(KernelId kernel) = 0;
  virtual void copy(Buffer& from, Buffer& to, int64_t bytes) = 0;  // at least one is device memory
  virtual void flush() = 0;                                        // hands queued work to the device
  virtual void wait() = 0;

  // Runs what `enqueue` queues to its end. Returns the seconds by the device's timer, if it has one.
  virtual std::optional<double> time(const std::function<void()>& enqueue) = 0;

  // One for each matrix instruction of the device that takes `input`.
  virtual std::vector<MatrixKernel> load_matrix_kernels(Number input);

  // Throws CompileError, and Failure::absent where the compiler is missing.
  virtual std::unique_ptr<Kernel> compile(const KernelSource& source);
  // A hint. Starts on it in the background, but only where that cannot disturb the device's timing.
  virtual void compile_ahead(const KernelSource& /*source*/) {}

  // Each throws Failure::unsupported unless the executor implements that interface too.
  Graphs& graphs();
  RayQueries& ray_queries();
  Peers& peers();

  void bind(const Launch& launch) const;
  void launch(const Launch& launch) const;  // binds it first
};

// `index` is the device's place in that API's enumeration. Loads vendor code, so it belongs in a worker.
// Vulkan and OpenCL renumber their devices when one driver fails to start, so `driver`, as the probe named it, must
// match.
std::unique_ptr<Executor> open_executor(Backend backend, int64_t index, const std::string& driver = "");

// Defined in the folder of each back end whose row says `has_executor`.
template <Backend>
std::unique_ptr<Executor> open_backend(int64_t index, const std::string& driver);

}  // namespace rigfit
