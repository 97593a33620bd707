#include "backends/gpu/kernel.hpp"

#include <cstring>

#include "base/cleanup.hpp"
#include "base/units.hpp"
#include "drivers/cuda.hpp"

namespace rigfit::gpu {
namespace {

class StreamKernel final : public Kernel {
 public:
  StreamKernel(const Queue& queue, const Capabilities& capabilities, Function function)
      : queue_(queue), capabilities_(capabilities), function_(function) {
    read_attributes();
  }

  StreamKernel(const Queue& queue, const Capabilities& capabilities, CompiledSource code)
      : queue_(queue), capabilities_(capabilities), code_(std::move(code)) {
    const Calls& calls = queue.calls;
    Module module = nullptr;
    const Result status = calls.cuModuleLoadData(&module, code_.image.c_str());
    if (status == CUDA_ERROR_NO_BINARY_FOR_GPU)
      throw Error(Failure::bad_input, "code for that target does not run on this device");
    calls.check(status, "load the kernel");
    cleanup_.add([this, module] { queue_.calls.cuModuleUnload(module); });
    calls.check(calls.cuModuleGetFunction(&function_, module, code_.symbol.c_str()), "find the kernel");
    parameters = code_.parameters;
    read_attributes();
  }

  void bind(const Dispatch& dispatch) override {
    constexpr int64_t max_rows = 65535;
    const auto [x, y, z] = dispatch.block;
    require_at_most(x * y * z, max_group_size.value_or(capabilities_.max_group_size),
                    "threads in a block of this kernel");
    require_at_most(z, 64, "threads along z");
    int64_t max_columns = capabilities_.max_groups;
    if (queue_.calls.api == Api::HIP) {
      // AMD's dispatch counts the threads along each axis in 32 bits.
      max_columns = std::min<int64_t>(std::numeric_limits<uint32_t>::max() / x, std::numeric_limits<int32_t>::max());
    }
    require_at_most(dispatch.grid[0], max_columns, "blocks along x");
    require_at_most(std::max(dispatch.grid[1], dispatch.grid[2]), max_rows, "blocks along y and z");
    const int64_t all_shared = dispatch.shared_bytes + shared_bytes.value_or(0);
    require_at_most(all_shared, capabilities_.max_shared_bytes, "bytes of shared memory");
    if (queue_.calls.api == Api::HIP) refuse_cuda_features(dispatch);
    if (all_shared > allowed_shared_bytes_) {
      queue_.session.allow_shared(function_, static_cast<int>(dispatch.shared_bytes));
      allowed_shared_bytes_ = all_shared;
    }
    if (dispatch.cluster) queue_.session.set_cluster(function_, *dispatch.cluster, dispatch.grid);

    dispatch_ = dispatch;
    pointers_.clear();
    for (KernelArgument& argument : dispatch_.arguments) {
      if (argument.buffer != nullptr) {
        const Address address = static_cast<StreamBuffer*>(argument.buffer)->address + argument.offset;
        argument.value = argument.tensor_map ? queue_.session.encode_tensor_map(address, *argument.tensor_map)
                                             : KernelArgument::of(address).value;
      }
      if (argument.value.empty())
        throw Error(Failure::bad_input, "CUDA and HIP take shared memory as `shared`, not as an argument");
      pointers_.push_back(argument.value.data());
    }
  }

  void launch() override {
    const auto side = [](int64_t length) { return static_cast<unsigned>(length); };
    const Extent& grid = dispatch_.grid;
    const Extent& block = dispatch_.block;
    const Result status = queue_.calls.cuLaunchKernel(
        function_, side(grid[0]), side(grid[1]), side(grid[2]), side(block[0]), side(block[1]), side(block[2]),
        side(dispatch_.shared_bytes), queue_.stream, pointers_.data(), nullptr);
    if (status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
      throw Error(Failure::unsupported, "the launch needs more resources than a unit has");
    if (status == cuda::CUDA_ERROR_INVALID_CLUSTER_SIZE && queue_.calls.api == Api::CUDA)
      throw Error(Failure::unsupported, "the driver refuses this cluster for this grid and device");
    queue_.calls.check(status, "launch the kernel");
  }

 private:
  void read_attributes() {
    registers = attribute_of(queue_.calls, function_, CU_FUNC_ATTRIBUTE_NUM_REGS);
    shared_bytes = attribute_of(queue_.calls, function_, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    max_group_size = attribute_of(queue_.calls, function_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  }

  const Queue& queue_;
  const Capabilities& capabilities_;
  CompiledSource code_;
  Function function_ = nullptr;
  int64_t allowed_shared_bytes_ = 48 * KiB;  // CUDA gives more only on request
  Dispatch dispatch_;
  std::vector<void*> pointers_;
  Cleanup cleanup_;
};

}  // namespace

std::unique_ptr<Kernel> kernel_of(const Queue& queue, const Capabilities& capabilities, Function function) {
  return std::make_unique<StreamKernel>(queue, capabilities, function);
}

std::unique_ptr<Kernel> load_source_kernel(const Queue& queue, const Capabilities& capabilities, CompiledSource code) {
  return std::make_unique<StreamKernel>(queue, capabilities, std::move(code));
}

std::optional<int64_t> attribute_of(const Calls& calls, Function function, int which) {
  int value = 0;
  if (calls.cuFuncGetAttribute == nullptr || calls.cuFuncGetAttribute(&value, which, function) != 0) return {};
  return value;
}

}  // namespace rigfit::gpu
