
#include <algorithm>

#include "base/version.hpp"
#include "platform/direct3d.hpp"
#include "probe/sources.hpp"

namespace rigfit {
namespace {

Sighting read_d3d12_device(const Direct3dAdapter& adapter, int64_t index) {
  const bool unified = adapter.is_software || adapter.unified_memory == true;
  Device device{.name = adapter.name,
                .vendor = vendor_name(adapter.vendor_id),
                .kind = adapter.is_software ? DeviceKind::software
                        : unified           ? DeviceKind::integrated
                                            : DeviceKind::discrete,
                .memory_bytes = if_positive(adapter.dedicated_bytes + (unified ? adapter.shared_bytes : 0)),
                .unified_memory = adapter.unified_memory,
                .subgroup_size = adapter.wave_lanes};
  // Makers without a PCI vendor number give four letters.
  if (device.is_gpu() && adapter.vendor_id <= 0xffff) device.pci_id = pci_id(adapter.vendor_id, adapter.device_id);
  if (device.is_gpu() && adapter.address)
    device.pci_address = pci_address(0, adapter.address->bus, adapter.address->device, adapter.address->function);
  if (adapter.problem.empty()) {
    device.features.emplace();
    if (adapter.wave_lanes) device.features->emplace_back("wave_ops");
    if (adapter.has_16bit_types) device.features->emplace_back("native_16bit");
  }
  device.raw.set("Description", adapter.name);
  device.raw.set("DedicatedVideoMemory", adapter.dedicated_bytes);
  device.raw.set("SharedSystemMemory", adapter.shared_bytes);
  device.apis[Backend::d3d12] = {.status = adapter.problem.empty() ? Status::ok : Status::unusable,
                                 .reason = adapter.problem,
                                 .index = index,
                                 .driver_version = adapter.driver_version,
                                 .api_version = adapter.shader_model,
                                 .memory_bytes = device.memory_bytes};
  return {.device = device,
          .kind_is_guess = !adapter.is_software && !adapter.unified_memory,
          .luid = luid_text(adapter.luid.data())};
}

void read_d3d12(const Sysroot& /*root*/, SourceReport& report) {
  const Direct3d found = read_direct3d();
  report.state.library = found.library;
  for (int64_t index = 0; index < std::ssize(found.adapters); ++index) {
    const Direct3dAdapter& adapter = found.adapters[index];
    if (!adapter.is_indirect_display) report.sightings.push_back(read_d3d12_device(adapter, index));
  }
}

std::vector<Tier> d3d12_tiers(const Host& host, const Device& device) {
  const bool has_dxc = std::any_of(host.toolchains.begin(), host.toolchains.end(),
                                   [](const Toolchain& tool) { return tool.name == "dxc"; });
  // DXC compiles for shader model 6 and later only.
  if (has_dxc && Version::find_in(device.apis.at(Backend::d3d12).api_version) >= Version{{6}}) return {{30, "hlsl"}};
  return {};
}

}  // namespace

template <>
BackendProbe probe_of<Backend::d3d12>() {
  return {.place = 100, .read = os_has_direct3d() ? read_d3d12 : nullptr, .tiers = d3d12_tiers};
}

}  // namespace rigfit
