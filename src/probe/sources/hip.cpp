#include "drivers/hip.hpp"

#include "base/format.hpp"
#include "drivers/extra_attributes.hpp"
#include "hardware/gfx_target.hpp"
#include "probe/pinning.hpp"
#include "probe/sources.hpp"
#include "probe/sources/losses.hpp"

namespace rigfit {
namespace {

// The runtime answers from what it read at its start, so a failure is that of the whole runtime.
Sighting read_hip_device(const hip::Runtime& hip, int index) {
  const auto attribute = [&](int which) -> int64_t {
    int value = 0;
    const hip::Result status = hip.hipDeviceGetAttribute(&value, which, index);
    if (status != hip::hipErrorInvalidValue) hip::check(status, "read a device attribute");
    return status == hip::hipSuccess ? value : 0;
  };
  std::array<char, 256> name{};
  std::array<char, 64> address{};
  size_t memory = 0;
  hip::check(hip.hipDeviceGetName(name.data(), name.size() - 1, index), "read a device's name");
  hip::check(hip.hipDeviceGetPCIBusId(address.data(), address.size() - 1, index), "read a device's address");
  hip::check(hip.hipDeviceTotalMem(&memory, index), "read a device's memory");
  const Strings target = split(hip.target_id(index), ':');
  const bool integrated = attribute(hip::hipDeviceAttributeIntegrated) != 0 || is_apu(target.front());
  // Its architecture is the one that it loads code for, which an override may have changed.
  Device device{
      .name = name.data(),
      .vendor = "amd",
      .kind = integrated ? DeviceKind::integrated : DeviceKind::discrete,
      .effective_arch = target.front(),
      .arch_features = {target.begin() + 1, target.end()},
      .pci_address = lowercase(address.data()),
      .compute_units = counts_paired_units(target.front())
                           ? std::nullopt
                           : if_positive(attribute(hip::hipDeviceAttributeMultiprocessorCount)),
      .memory_bytes = if_positive(static_cast<int64_t>(memory)),
      .clock_hz = if_positive(1e3 * static_cast<double>(attribute(hip::hipDeviceAttributeClockRate))),
      .memory_clock_hz = if_positive(1e3 * static_cast<double>(attribute(hip::hipDeviceAttributeMemoryClockRate))),
      .bus_width_bits = if_positive(attribute(hip::hipDeviceAttributeMemoryBusWidth)),
      .l2_cache_bytes = if_positive(attribute(hip::hipDeviceAttributeL2CacheSize)),
      .subgroup_size = if_positive(attribute(hip::hipDeviceAttributeWarpSize)),
      .limits = DeviceLimits{
          .threads_per_block = if_positive(attribute(hip::hipDeviceAttributeMaxThreadsPerBlock)),
          .shared_bytes_per_block = if_positive(attribute(hip::hipDeviceAttributeMaxSharedMemoryPerBlock))}};
  device.limits.constant_bytes = if_positive(attribute(hip::hipDeviceAttributeTotalConstantMemory));
  device.apis[Backend::hip] = {.index = index, .memory_bytes = device.memory_bytes};
  device.raw.set("gcnArchName", join(target, ":"));
  device.raw.set("multiProcessorCount", attribute(hip::hipDeviceAttributeMultiprocessorCount));
  return {.device = device};
}

void read_hip(const Sysroot& /*root*/, SourceReport& report) {
  const hip::Runtime hip{Library(hip::rocm_library_candidates("amdhip64"))};
  report.state.library = hip.library.path();
  int count = 0;
  if (const hip::Result status = hip.hipGetDeviceCount(&count)) {
    report.state.error_code = status;
    const bool none = status == hip::hipErrorNoDevice || status == hip::hipErrorInvalidDevice;
    report.fail(
        none ? Status::no_device : Status::unusable,
        formatted("{} (HIP error {})", none ? "the runtime finds no device" : "the runtime does not start", status));
    count = 0;
  }
  int number = 0;
  if (const hip::Result status = hip.hipRuntimeGetVersion(&number)) {
    note_loss(report, formatted("failed to read the version: HIP error {}", status));
  } else if (number >= 10'000'000) {
    report.state.api_version = formatted("{}.{}", number / 10'000'000, number / 100'000 % 100);
  }
  for (int index = 0; index < count; ++index) report.sightings.push_back(read_hip_device(hip, index));
}

std::vector<Tier> hip_tiers(const Host& /*host*/, const Device& /*device*/) { return {{80, "hip"}}; }

// One variable only: ROCR's mask applies first, and HIP's indexes what is left.
Environment pin_hip(const Host& host, const Device& device) {
  const std::optional<int64_t> index = device.apis.at(Backend::hip).index;
  const auto upper_mask = hip_level_mask(host.environment);
  if (upper_mask || host.os != "linux") return mask_by_index(host, hip_mask, upper_mask.value_or(""), index);
  if (has_own_rocm_uuid(host, device)) return {{rocr_mask, "GPU-" + device.uuid}};
  return mask_by_index(host, rocr_mask, rocr_mask, index);
}

}  // namespace

template <>
BackendProbe probe_of<Backend::hip>() {
  return {.place = 50, .read = read_hip, .tiers = hip_tiers, .pin = pin_hip};
}

}  // namespace rigfit
