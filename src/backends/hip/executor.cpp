#include "backends/executor.hpp"

#include "backends/hip/source.hpp"
#include "backends/resources.hpp"
#include "drivers/hip.hpp"
#include "drivers/hiprtc.hpp"
#include "hardware/gfx_target.hpp"

namespace rigfit {
namespace {

class HipSession final : public gpu::Session {
 public:
  explicit HipSession(int device)
      : runtime_(Library(hip::rocm_library_candidates("amdhip64"))),
        calls_(runtime_.library, gpu::Api::HIP),
        compiler_(hiprtc::Compiler::find(runtime_.library.path())),
        device_(device) {
    make_current(device);
    target_ = runtime_.target_id(device);
    if (target_.empty()) throw Error(Failure::unsupported, "HIP does not tell the device's architecture");
    // A compiler that lacks its headers or this target fails here, while another API can still take over.
    smallest_image_ = build(smallest_);
  }

  [[nodiscard]] const gpu::Calls& calls() const override { return calls_; }

  [[nodiscard]] Capabilities capabilities() const override {
    return {
        .kernels = "hiprtc for " + target_,
        .shares_host_memory = attribute(hip::hipDeviceAttributeIntegrated) != 0 || is_apu(split(target_, ':').front()),
        .has_fp64 = true,
        .group_size = 256,
        .max_group_size = attribute(hip::hipDeviceAttributeMaxThreadsPerBlock),
        .max_shared_bytes = attribute(hip::hipDeviceAttributeMaxSharedMemoryPerBlock),
        .max_groups = (int64_t{1} << 22) - 1,  // of the largest blocks; a grid counts its threads in 32 bits
        .compute_units = attribute(hip::hipDeviceAttributeMultiprocessorCount)};
  }

  [[nodiscard]] std::string image(const PortableProgram& program) const override {
    return program.name == smallest_.name ? smallest_image_ : build(program);
  }

  void allow_shared(gpu::Function /*function*/, int /*bytes*/) const override {}  // all of it is there unasked

  [[nodiscard]] gpu::CompiledSource compile(const KernelSource& source) const override {
    return compile_hip_source(compiler_, source, target_);
  }

  void make_current(int device) override {
    calls_.check(gpu::needed(runtime_.hipSetDevice, "choosing a device")(device), "choose the device");
  }

  gpu::Result enable_peer(int device) override {
    return gpu::needed(runtime_.hipDeviceEnablePeerAccess, "peers")(device, 0);
  }

  gpu::Result copy_between(gpu::Address to, int to_device, gpu::Address from, int from_device, size_t bytes,
                           gpu::Stream stream) override {
    return gpu::needed(runtime_.hipMemcpyPeerAsync, "peers")(to, to_device, from, from_device, bytes, stream);
  }

 private:
  [[nodiscard]] std::string build(const PortableProgram& program) const {
    return compiler_.compile(source_with_prelude(program), program.definitions, target_);
  }

  [[nodiscard]] int attribute(int which) const {
    int value = 0;
    calls_.check(runtime_.hipDeviceGetAttribute(&value, which, device_), "read a device attribute");
    return value;
  }

  hip::Runtime runtime_;
  gpu::Calls calls_;
  hiprtc::Compiler compiler_;
  int device_;
  std::string target_;
  PortableProgram smallest_ = PortableProgram::holding(KernelId::count);
  std::string smallest_image_;
};

}  // namespace

template <>
std::unique_ptr<Executor> open_backend<Backend::hip>(int64_t index, const std::string& /*driver*/) {
  const auto device = static_cast<int>(index);
  return gpu::open_stream(std::make_unique<HipSession>(device), device);
}

}  // namespace rigfit
