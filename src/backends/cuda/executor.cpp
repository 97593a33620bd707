#include "backends/executor.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "backends/cuda/code.hpp"
#include "backends/cuda/source.hpp"
#include "backends/gpu/kernel.hpp"
#include "base/cleanup.hpp"
#include "base/format.hpp"
#include "drivers/cuda.hpp"

namespace rigfit {
namespace {

cuda::Driver started_driver() {
  cuda::Started started = cuda::start_driver();
  started.driver.check(started.status, "start the driver");
  return std::move(started.driver);
}

int tensor_type(Number format) {
  static const std::map<Number, int> named = {
      {Number::uint32, cuda::CU_TENSOR_MAP_DATA_TYPE_UINT32}, {Number::int32, cuda::CU_TENSOR_MAP_DATA_TYPE_INT32},
      {Number::uint64, cuda::CU_TENSOR_MAP_DATA_TYPE_UINT64}, {Number::int64, cuda::CU_TENSOR_MAP_DATA_TYPE_INT64},
      {Number::fp16, cuda::CU_TENSOR_MAP_DATA_TYPE_FLOAT16},  {Number::fp32, cuda::CU_TENSOR_MAP_DATA_TYPE_FLOAT32},
      {Number::tf32, cuda::CU_TENSOR_MAP_DATA_TYPE_FLOAT32},  {Number::fp64, cuda::CU_TENSOR_MAP_DATA_TYPE_FLOAT64},
      {Number::bf16, cuda::CU_TENSOR_MAP_DATA_TYPE_BFLOAT16}};
  if (named.contains(format)) return named.at(format);
  return bits_of(format) == 16 ? cuda::CU_TENSOR_MAP_DATA_TYPE_UINT16 : cuda::CU_TENSOR_MAP_DATA_TYPE_UINT8;
}

class CudaSession final : public gpu::Session {
 public:
  explicit CudaSession(int index) : driver_(started_driver()), device_(device_at(index)) {
    make_current(index);
    driver_.check(driver_.cuDriverGetVersion(&driver_cuda_), "read the driver's version");
    choose_code();
  }

  [[nodiscard]] const gpu::Calls& calls() const override { return driver_; }

  [[nodiscard]] Capabilities capabilities() const override {
    return {.kernels = code_.origin,
            .shares_host_memory = attribute(cuda::CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
            .has_fp64 = true,
            .group_size = 256,
            .max_group_size = attribute(cuda::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
            .max_shared_bytes = std::max(attribute(cuda::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                                         attribute(cuda::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
            .max_groups = attribute(cuda::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
            .compute_units = attribute(cuda::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
  }

  [[nodiscard]] std::string image(const PortableProgram& program) const override { return code_.image(program); }

  void allow_shared(gpu::Function function, int bytes) const override {
    driver_.check(gpu::needed(driver_.cuFuncSetAttribute, "large shared memory")(
                      function, cuda::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes),
                  "allow more shared memory");
  }

  [[nodiscard]] gpu::CompiledSource compile(const KernelSource& source) const override {
    return compile_cuda_source(source, sm_, driver_cuda_);
  }

  void set_cluster(gpu::Function function, const Extent& cluster, const Extent& grid) const override {
    const int64_t blocks = cluster[0] * cluster[1] * cluster[2];
    require_at_most(blocks, sm_ < 90 ? 1 : 16, "blocks in a cluster");
    if (blocks == 1) return;
    const auto set = [&](int which, int64_t value) {
      const gpu::Result status =
          gpu::needed(driver_.cuFuncSetAttribute, "clusters")(function, which, static_cast<int>(value));
      if (status != 0)
        throw Error(Failure::unsupported, "the driver refuses this cluster: " + driver_.describe(status));
    };
    if (blocks > 8) set(cuda::CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    constexpr std::array sides = {cuda::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                  cuda::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                  cuda::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH};
    for (size_t axis = 0; axis < sides.size(); ++axis) {
      if (grid[axis] % cluster[axis] != 0) throw Error(Failure::unsupported, "the grid is no multiple of the cluster");
      // A side that the source declares may not be set again, even to the same length.
      if (gpu::attribute_of(driver_, function, sides[axis]) != cluster[axis]) set(sides[axis], cluster[axis]);
    }
  }

  [[nodiscard]] std::vector<std::byte> encode_tensor_map(gpu::Address address, const TensorMap& map) const override {
    if (sm_ < 90) throw Error(Failure::bad_input, "tensor maps need sm_90 or later");
    const std::vector<uint64_t> shape(map.shape.begin(), map.shape.end());
    const std::vector<uint32_t> box(map.box.begin(), map.box.end());
    const std::vector<uint32_t> steps(shape.size(), 1);
    std::vector<uint64_t> strides;  // from the second dimension on
    for (const uint64_t length : shape)
      strides.push_back(length * (strides.empty() ? bits_of(map.type) / 8 : strides.back()));
    cuda::EncodedTensorMap encoded{};
    const int swizzle = static_cast<int>(std::bit_width(static_cast<uint64_t>(map.swizzle_bytes / 32)));
    const gpu::Result status = gpu::needed(driver_.cuTensorMapEncodeTiled, "tensor maps")(
        &encoded, tensor_type(map.type), static_cast<uint32_t>(shape.size()), std::bit_cast<void*>(address),
        shape.data(), strides.data(), box.data(), steps.data(), 0, swizzle, 0, 0);
    if (status != 0)
      throw Error(Failure::unsupported, "the driver refuses this tensor map: " + driver_.describe(status));
    return {encoded.bytes.begin(), encoded.bytes.end()};
  }

  void make_current(int device) override {
    driver_.check(driver_.cuCtxSetCurrent(context_of(device)), "make the context current");
  }

  gpu::Result enable_peer(int device) override {
    return gpu::needed(driver_.cuCtxEnablePeerAccess, "peers")(context_of(device), 0);
  }

  gpu::Result copy_between(gpu::Address to, int to_device, gpu::Address from, int from_device, size_t bytes,
                           gpu::Stream stream) override {
    return gpu::needed(driver_.cuMemcpyPeerAsync, "peers")(to, context_of(to_device), from, context_of(from_device),
                                                           bytes, stream);
  }

 private:
  [[nodiscard]] int attribute(int which) const { return driver_.attribute(which, device_); }

  [[nodiscard]] cuda::Ordinal device_at(int index) const {
    cuda::Ordinal device = 0;
    driver_.check(driver_.cuDeviceGet(&device, index), "find the device");
    return device;
  }

  cuda::Context context_of(int index) {
    if (const auto held = contexts_.find(index); held != contexts_.end()) return held->second;
    const cuda::Ordinal device = device_at(index);
    cuda::Context context = nullptr;
    driver_.check(driver_.cuDevicePrimaryCtxRetain(&context, device), "create a context");
    cleanup_.add([this, device] { driver_.cuDevicePrimaryCtxRelease_v2(device); });
    return contexts_[index] = context;
  }

  // Only the driver knows for sure what it accepts, so each way is tried on the smallest kernel.
  bool try_each(const std::vector<CudaCode>& ways, Strings& refusals) {
    return std::any_of(ways.begin(), ways.end(), [&](const CudaCode& way) {
      try {
        const std::string smallest = way.image(PortableProgram::holding(KernelId::count));
        gpu::Module module = nullptr;
        driver_.check(driver_.cuModuleLoadData(&module, smallest.c_str()), "load the kernels");
        driver_.cuModuleUnload(module);
        code_ = way;
        return true;
      } catch (const Error& error) {
        add_once(refusals, formatted("{}: {}", way.origin, error.what()));
        return false;
      }
    });
  }

  void choose_code() {
    Strings refusals;
    if (try_each(embedded_cuda_code(sm_), refusals)) return;
    if (refusals.empty()) refusals.push_back(formatted("this build embeds no kernels for sm_{}", sm_));
    const std::vector<CudaCode> compilers = compiled_cuda_code(sm_, driver_cuda_, refusals);
    if (try_each(compilers, refusals)) return;
    if (compilers.empty()) refusals.emplace_back("no NVRTC that suits this GPU and driver was found");
    throw Error(Failure::unsupported, join(refusals, "; "));
  }

  cuda::Driver driver_;
  cuda::Ordinal device_;
  int sm_ = 10 * attribute(cuda::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
            attribute(cuda::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  int driver_cuda_ = 0;
  std::map<int, cuda::Context> contexts_;
  CudaCode code_;
  Cleanup cleanup_;
};

}  // namespace

template <>
std::unique_ptr<Executor> open_backend<Backend::cuda>(int64_t index, const std::string& /*driver*/) {
  const auto device = static_cast<int>(index);
  return gpu::open_stream(std::make_unique<CudaSession>(device), device);
}

}  // namespace rigfit
