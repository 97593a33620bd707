#include "backends/opencl/executor.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "backends/opencl/source_kernel.hpp"
#include "backends/resources.hpp"
#include "base/cleanup.hpp"
#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit {
namespace {

using opencl::check;
using opencl::QueueBuffer;

struct ClKernel : Kernel {
  cl_kernel handle = nullptr;
  bool takes_shared_memory = false;
};

class ClExecutor final : public Executor {
 public:
  ClExecutor(size_t index, const std::string& driver) : queue_(index, driver) {
    const bool on_cpu = queue_.on_cpu;
    const size_t max_group = cl_.info<size_t>(device_, CL_DEVICE_MAX_WORK_GROUP_SIZE).value_or(1);
    capabilities_ = {.kernels = "OpenCL C, compiled by the driver",
                     .runs_on_cpu = on_cpu,
                     .shares_host_memory = on_cpu || number<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
                     .has_fp64 = contains(cl_.text(device_, CL_DEVICE_EXTENSIONS), "cl_khr_fp64"),
                     .group_size = on_cpu ? 1 : static_cast<int64_t>(std::bit_floor(std::min<size_t>(max_group, 256))),
                     .max_group_size = static_cast<int64_t>(max_group),
                     .max_shared_bytes = number<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE),
                     .max_groups = std::numeric_limits<int32_t>::max() / 1024,
                     .vector_bytes = on_cpu ? 64 : 16,
                     .max_buffer_bytes = number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                     .free_bytes = number<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
                     .compute_units = std::max<int64_t>(1, number<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS))};
    // It silently ends an item's loops after 65535 turns in all.
    if (contains(cl_.text(device_, CL_DEVICE_NAME), "llvmpipe")) capabilities_.max_loop_turns = 60000;
  }

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }

  std::unique_ptr<Buffer> allocate(int64_t bytes, Memory memory) override {
    return std::make_unique<QueueBuffer>(queue_, static_cast<size_t>(bytes), memory);
  }

  const Kernel& load(KernelId id) override {
    if (const auto loaded = kernels_.find(id); loaded != kernels_.end()) return loaded->second;
    const int64_t native = number<cl_uint>(id == KernelId::fma_fp64 ? CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
                                                                    : CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    const int64_t lanes =
        capabilities_.runs_on_cpu && id <= KernelId::fma_fp64 ? std::clamp<int64_t>(native, 1, 16) : 1;
    cl_int status = CL_SUCCESS;
    cl_kernel handle = cl_.clCreateKernel(build(PortableProgram::holding(id), lanes), name_of(id).c_str(), &status);
    if (status == CL_INVALID_KERNEL_NAME)
      throw Error(Failure::unsupported, "the OpenCL driver offers no such instructions");
    check(status, "create a kernel");
    cleanup_.add([this, handle] { cl_.clReleaseKernel(handle); });
    ClKernel kernel{{.values_per_item = portable_chains * lanes}, handle, is_tile_sum(id)};
    if (id == KernelId::fma_int8) kernel.recurrence = Recurrence::add_own_dot;
    if (size_t most = 0; cl_.clGetKernelWorkGroupInfo(handle, device_, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                                                      nullptr) == CL_SUCCESS)
      kernel.max_group_size = static_cast<int64_t>(most);
    return kernels_[id] = kernel;
  }

  void launch(const Launch& launch) override {
    cl_kernel kernel = static_cast<const ClKernel*>(launch.kernel)->handle;
    cl_uint position = 0;
    for (Buffer* buffer : launch.buffers) {
      check(cl_.clSetKernelArg(kernel, position++, sizeof(cl_mem), &static_cast<QueueBuffer*>(buffer)->handle),
            "pass a buffer");
    }
    for (const uint32_t scalar : launch.scalars)
      check(cl_.clSetKernelArg(kernel, position++, sizeof scalar, &scalar), "pass a number");
    if (static_cast<const ClKernel*>(launch.kernel)->takes_shared_memory) {
      check(cl_.clSetKernelArg(kernel, position, std::max<size_t>(4, launch.shared_bytes), nullptr),
            "pass shared memory");
    }
    const Extent block = launch.block.value_or(Extent{capabilities_.group_size, 1, 1});
    const std::array group = {static_cast<size_t>(block[0]), static_cast<size_t>(block[1])};
    const std::array items = {group[0] * static_cast<size_t>(launch.groups), group[1]};
    check(cl_.clEnqueueNDRangeKernel(queue_.handle, kernel, block[1] > 1 ? 2 : 1, nullptr, items.data(), group.data(),
                                     0, nullptr, queue_.next_event()),
          "launch a kernel");
  }

  void copy(Buffer& from, Buffer& to, int64_t bytes) override {
    const auto& source = static_cast<QueueBuffer&>(from);
    const auto& target = static_cast<QueueBuffer&>(to);
    const auto size = static_cast<size_t>(bytes);
    cl_event* event = queue_.next_event();
    check(
        source.pinned != nullptr ? cl_.clEnqueueWriteBuffer(queue_.handle, target.handle, CL_FALSE, 0, size,
                                                            source.pinned, 0, nullptr, event)
        : target.pinned != nullptr
            ? cl_.clEnqueueReadBuffer(queue_.handle, source.handle, CL_FALSE, 0, size, target.pinned, 0, nullptr, event)
            : cl_.clEnqueueCopyBuffer(queue_.handle, source.handle, target.handle, 0, 0, size, 0, nullptr, event),
        "queue a copy");
  }

  void flush() override { check(cl_.clFlush(queue_.handle), "submit the queued work"); }
  void wait() override { queue_.wait(); }

  std::optional<double> time(const std::function<void()>& enqueue) override { return queue_.time(enqueue); }

  std::unique_ptr<SourceKernel> compile(const KernelSource& source) override {
    return opencl::compile_source_kernel(queue_, capabilities_, source);
  }

 private:
  template <class T>
  [[nodiscard]] int64_t number(cl_device_info what) const {
    return static_cast<int64_t>(cl_.info<T>(device_, what).value_or(0));
  }

  cl_program build(const PortableProgram& program, int64_t lanes) {
    if (const auto built = programs_.find(program.name); built != programs_.end()) return built->second;
    std::string options =
        formatted("-w -DLANES={} -DWORDS={} {}", lanes, capabilities_.vector_bytes / 4, join(program.definitions, " "));
    // A driver compiles as OpenCL C 1.2 unless told otherwise, and the dot product is a feature of 3.0.
    if (program.name == name_of(KernelId::fma_int8) && cl_.text(device_, CL_DEVICE_VERSION).starts_with("OpenCL 3."))
      options += " -cl-std=CL3.0";
    try {
      return programs_[program.name] = queue_.build(source_with_prelude(program), options, cleanup_);
    } catch (const CompileError& error) {
      throw Error(Failure::unsupported, formatted("the driver cannot compile {}: {:.300}", program.file, error.what()));
    }
  }

  opencl::Queue queue_;
  const opencl::Runtime& cl_ = queue_.cl;
  cl_device_id device_ = queue_.device;
  std::map<std::string, cl_program> programs_;
  std::map<KernelId, ClKernel> kernels_;
  Capabilities capabilities_;
  Cleanup cleanup_;
};

}  // namespace

std::unique_ptr<Executor> open_opencl(int64_t index, const std::string& driver) {
  return std::make_unique<ClExecutor>(static_cast<size_t>(index), driver);
}

}  // namespace rigfit
