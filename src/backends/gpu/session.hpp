#pragma once

#include "backends/executor.hpp"
#include "drivers/gpu_calls.hpp"

namespace rigfit::gpu {

struct CompiledSource {
  std::string image;
  std::string symbol;
  std::optional<std::vector<KernelParameter>> parameters;
};

// What differs between CUDA and HIP. Creating one makes its device current.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  [[nodiscard]] virtual const Calls& calls() const = 0;
  [[nodiscard]] virtual Capabilities capabilities() const = 0;  // but for the free memory
  [[nodiscard]] virtual std::string image(const PortableProgram& program) const = 0;
  virtual void allow_shared(Function function, int bytes) const = 0;  // beyond the default limit

  [[nodiscard]] virtual CompiledSource compile(const KernelSource& source) const = 0;  // from any thread

  // CUDA's alone.
  virtual void set_cluster(Function /*function*/, const Extent& /*cluster*/, const Extent& /*grid*/) const {}
  [[nodiscard]] virtual std::vector<std::byte> encode_tensor_map(Address /*address*/, const TensorMap& /*map*/) const {
    return {};
  }

  // Devices are named by their index in the API's enumeration.
  virtual void make_current(int device) = 0;
  virtual Result enable_peer(int device) = 0;
  virtual Result copy_between(Address to, int to_device, Address from, int from_device, size_t bytes,
                              Stream stream) = 0;
};

// The executor that CUDA and HIP share: one stream on the session's device.
std::unique_ptr<Executor> open_stream(std::unique_ptr<Session> session, int device);

}  // namespace rigfit::gpu
