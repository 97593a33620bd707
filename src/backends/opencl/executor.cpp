#include "backends/executor.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "backends/opencl/kernel.hpp"
#include "backends/resources.hpp"
#include "base/cleanup.hpp"
#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit {
namespace {

using opencl::check;
using opencl::QueueBuffer;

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

  Kernel& load(KernelId id) override {
    if (const auto loaded = kernels_.find(id); loaded != kernels_.end()) return *loaded->second;
    const int64_t lanes = lanes_for(info_of(id).arithmetic);
    auto kernel = opencl::built_in_kernel(queue_, capabilities_, build(PortableProgram::holding(id), lanes), id);
    kernel->values_per_item = portable_chains * lanes;
    return *(kernels_[id] = std::move(kernel));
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

  std::unique_ptr<Kernel> compile(const KernelSource& source) override {
    return opencl::compile_source_kernel(queue_, capabilities_, source);
  }

 private:
  template <class T>
  [[nodiscard]] int64_t number(cl_device_info what) const {
    return static_cast<int64_t>(cl_.info<T>(device_, what).value_or(0));
  }

  // A CPU driver runs an item on one core, so there an item of an fp32 or fp64 kernel works on whole vectors.
  [[nodiscard]] int64_t lanes_for(std::optional<Number> arithmetic) const {
    if (!capabilities_.runs_on_cpu || (arithmetic != Number::fp32 && arithmetic != Number::fp64)) return 1;
    const int64_t native = number<cl_uint>(arithmetic == Number::fp64 ? CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
                                                                      : CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    return std::clamp<int64_t>(native, 1, 16);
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
  Capabilities capabilities_;
  Cleanup cleanup_;
  std::map<KernelId, std::unique_ptr<Kernel>> kernels_;  // they go before their programs
};

}  // namespace

template <>
std::unique_ptr<Executor> open_backend<Backend::opencl>(int64_t index, const std::string& driver) {
  return std::make_unique<ClExecutor>(static_cast<size_t>(index), driver);
}

}  // namespace rigfit
