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
      {Number::uint32, cuda::tensor_of_uint32}, {Number::int32, cuda::tensor_of_int32},
      {Number::uint64, cuda::tensor_of_uint64}, {Number::int64, cuda::tensor_of_int64},
      {Number::fp16, cuda::tensor_of_fp16},     {Number::fp32, cuda::tensor_of_fp32},
      {Number::tf32, cuda::tensor_of_fp32},     {Number::fp64, cuda::tensor_of_fp64},
      {Number::bf16, cuda::tensor_of_bf16}};
  if (named.contains(format)) return named.at(format);
  return bits_of(format) == 16 ? cuda::tensor_of_16_bits : cuda::tensor_of_8_bits;
}

class CudaSession final : public gpu::Session {
 public:
  explicit CudaSession(int index) : driver_(started_driver()), device_(device_at(index)) {
    make_current(index);
    driver_.check(driver_.driver_version(&driver_cuda_), "read the driver's version");
    choose_code();
  }

  [[nodiscard]] const gpu::Calls& calls() const override { return driver_; }

  [[nodiscard]] Capabilities capabilities() const override {
    return {.kernels = code_.origin,
            .shares_host_memory = attribute(cuda::integrated) != 0,
            .has_fp64 = true,
            .group_size = 256,
            .max_group_size = attribute(cuda::max_threads_per_block),
            .max_shared_bytes = std::max(attribute(cuda::max_shared_per_block), attribute(cuda::max_shared_on_request)),
            .max_groups = attribute(cuda::max_grid_x),
            .compute_units = attribute(cuda::multiprocessors)};
  }

  [[nodiscard]] std::string image(const PortableProgram& program) const override { return code_.image(program); }

  void allow_shared(gpu::Function function, int bytes) const override {
    driver_.check(
        gpu::needed(driver_.set_function_attribute, "large shared memory")(function, cuda::function_max_shared, bytes),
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
          gpu::needed(driver_.set_function_attribute, "clusters")(function, which, static_cast<int>(value));
      if (status != 0)
        throw Error(Failure::unsupported, "the driver refuses this cluster: " + driver_.describe(status));
    };
    if (blocks > 8) set(cuda::function_large_clusters, 1);
    constexpr std::array sides = {cuda::function_cluster_width, cuda::function_cluster_height,
                                  cuda::function_cluster_depth};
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
    const gpu::Result status = gpu::needed(driver_.encode_tensor_map, "tensor maps")(
        &encoded, tensor_type(map.type), static_cast<uint32_t>(shape.size()), std::bit_cast<void*>(address),
        shape.data(), strides.data(), box.data(), steps.data(), 0, swizzle, 0, 0);
    if (status != 0)
      throw Error(Failure::unsupported, "the driver refuses this tensor map: " + driver_.describe(status));
    return {encoded.bytes.begin(), encoded.bytes.end()};
  }

  void make_current(int device) override {
    driver_.check(driver_.set_context(context_of(device)), "make the context current");
  }

  gpu::Result enable_peer(int device) override {
    return gpu::needed(driver_.enable_peer, "peers")(context_of(device), 0);
  }

  gpu::Result copy_between(gpu::Address to, int to_device, gpu::Address from, int from_device, size_t bytes,
                           gpu::Stream stream) override {
    return gpu::needed(driver_.copy_between, "peers")(to, context_of(to_device), from, context_of(from_device), bytes,
                                                      stream);
  }

 private:
  [[nodiscard]] int attribute(int which) const { return driver_.attribute(which, device_); }

  [[nodiscard]] cuda::Ordinal device_at(int index) const {
    cuda::Ordinal device = 0;
    driver_.check(driver_.device_at(&device, index), "find the device");
    return device;
  }

  cuda::Context context_of(int index) {
    if (const auto held = contexts_.find(index); held != contexts_.end()) return held->second;
    const cuda::Ordinal device = device_at(index);
    cuda::Context context = nullptr;
    driver_.check(driver_.retain_context(&context, device), "create a context");
    cleanup_.add([this, device] { driver_.release_context(device); });
    return contexts_[index] = context;
  }

  // Only the driver knows for sure what it accepts, so each way is tried on the smallest kernel.
  bool try_each(const std::vector<CudaCode>& ways, Strings& refusals) {
    return std::any_of(ways.begin(), ways.end(), [&](const CudaCode& way) {
      try {
        const std::string smallest = way.image(PortableProgram::holding(KernelId::count));
        gpu::Module module = nullptr;
        driver_.check(driver_.load_module(&module, smallest.c_str()), "load the kernels");
        driver_.unload_module(module);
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
  int sm_ = 10 * attribute(cuda::capability_major) + attribute(cuda::capability_minor);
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
