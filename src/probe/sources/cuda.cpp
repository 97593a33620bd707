#include "drivers/cuda.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/version.hpp"
#include "drivers/extra_attributes.hpp"
#include "hardware/cuda_target.hpp"
#include "probe/pinning.hpp"
#include "probe/sources.hpp"
#include "probe/sources/losses.hpp"

namespace rigfit {
namespace {

std::string explain_failed_start(const cuda::Driver& driver, cuda::Result status) {
  const std::string code = driver.describe(status);
  switch (status) {
    case cuda::stub_library:
      return formatted("{} is the toolkit's link-time stub, which shadows any real driver: {}", driver.library.path(),
                       code);
    case cuda::driver_mismatch: return "the kernel module and libcuda are of different versions: " + code;
    case cuda::compat_not_supported: return "a cuda-compat library is loaded, which this GPU does not support: " + code;
    case cuda::system_not_ready: return "the system is not ready, as when the fabric manager is not running: " + code;
    case cuda::no_device: return "the driver offers no device: " + code;
    default: return "the driver does not start: " + code;
  }
}

// A driver refuses what is newer than itself, or foreign to the card. Any other failure is a loss.
bool answered(const cuda::Driver& driver, cuda::Result status, const char* fact, SourceReport& report) {
  if (status != cuda::success && status != cuda::invalid_value && status != cuda::not_supported)
    note_loss(report, formatted("failed to read {}: {}", fact, driver.describe(status)));
  return status == cuda::success;
}

// Without it a MIG slice could be taken for its card, or for another slice.
std::string uuid_from(const cuda::Driver& driver, decltype(cuda::Driver::device_uuid) read, cuda::Ordinal ordinal) {
  cuda::Uuid uuid{};
  const cuda::Result status = read != nullptr ? read(&uuid, ordinal) : cuda::not_supported;
  if (status == cuda::not_supported) return {};
  driver.check(status, "read its UUID");
  return uuid_text(uuid.data());
}

// Only a card under Windows's display driver model has one, and the others' refusal has no documented code.
std::string luid_of(const cuda::Driver& driver, cuda::Ordinal ordinal) {
  std::array<unsigned char, 8> luid{};
  unsigned nodes = 0;
  const bool has_one = driver.device_luid != nullptr &&
                       driver.device_luid(reinterpret_cast<char*>(luid.data()), &nodes, ordinal) == cuda::success;
  return has_one ? luid_text(luid.data()) : "";
}

Sighting read_cuda_device(const cuda::Driver& driver, int index, SourceReport& report) {
  cuda::Ordinal ordinal = 0;
  driver.check(driver.device_at(&ordinal, index), "find a device");
  const auto attribute = [&](int which) -> std::optional<int64_t> {
    int value = 0;
    const cuda::Result status = driver.device_attribute(&value, which, ordinal);
    return answered(driver, status, "a device attribute", report) ? std::optional(value) : std::nullopt;
  };
  const auto positive = [&](int which) { return if_positive(attribute(which).value_or(0)); };
  const auto hertz = [&](int which) { return if_positive(1e3 * static_cast<double>(attribute(which).value_or(0))); };

  std::array<char, 256> name{};
  size_t memory = 0;
  driver.check(driver.device_name(name.data(), name.size() - 1, ordinal), "read a device's name");
  answered(driver, driver.device_memory(&memory, ordinal), "the memory", report);
  const bool integrated = driver.attribute(cuda::integrated, ordinal) != 0;
  Device device{.name = name.data(),
                .vendor = "nvidia",
                .kind = integrated ? DeviceKind::integrated : DeviceKind::discrete,
                .arch = formatted("sm_{}{}", driver.attribute(cuda::capability_major, ordinal),
                                  driver.attribute(cuda::capability_minor, ordinal)),
                .compute_units = positive(cuda::multiprocessors),
                .memory_bytes = if_positive(static_cast<int64_t>(memory)),
                .unified_memory = integrated,
                .clock_hz = hertz(cuda::clock_khz),
                .memory_clock_hz = hertz(cuda::memory_clock_khz),
                .bus_width_bits = positive(cuda::bus_width_bits),
                .l2_cache_bytes = positive(cuda::l2_cache_bytes)};
  // A Tegra answers with a clock of its GPU, and a width that changes from one release of its software to the next.
  if (is_tegra(sm_number(device.arch).value_or(0))) {
    device.memory_clock_hz.reset();
    device.bus_width_bits.reset();
  }
  device.last_cache_bytes = device.l2_cache_bytes;
  device.subgroup_size = positive(cuda::warp_size);
  device.limits = {positive(cuda::max_threads_per_block), positive(cuda::max_threads_per_unit),
                   positive(cuda::registers_per_unit),    positive(cuda::max_shared_per_block),
                   positive(cuda::shared_per_unit),       positive(cuda::constant_memory)};
  if (const auto width = attribute(cuda::texture_1d_width)) {
    device.textures = {*width > 0, if_positive(*width),
                       whole_extent({positive(cuda::texture_2d_width), positive(cuda::texture_2d_height)}),
                       whole_extent({positive(cuda::texture_3d_width), positive(cuda::texture_3d_height),
                                     positive(cuda::texture_3d_depth)})};
  }
#define RIGFIT_KEEP_ATTRIBUTE(name, vendor_name, number)                 \
  if (std::string_view(#vendor_name).starts_with("CU_DEVICE_ATTRIBUTE")) \
    device.raw.set(#vendor_name, encode(attribute(number)));
  RIGFIT_CUDA_CONSTANTS(RIGFIT_KEEP_ATTRIBUTE)
#undef RIGFIT_KEEP_ATTRIBUTE

  const std::string own = uuid_from(driver, driver.device_uuid, ordinal);
  const std::string parent = uuid_from(driver, driver.parent_uuid, ordinal);
  if (contains(device.name, " MIG ") || (!own.empty() && !parent.empty() && own != parent)) {
    device.partition = true;
    device.partition_kind = "mig";
    if (!own.empty()) device.uuid = "MIG-" + own;
    if (!parent.empty() && parent != own) device.parent = "uuid:GPU-" + parent;
  } else if (!own.empty() || !parent.empty()) {
    device.uuid = "GPU-" + (own.empty() ? parent : own);
  }
  const auto domain = attribute(cuda::pci_domain);
  const auto bus = attribute(cuda::pci_bus);
  const auto slot = attribute(cuda::pci_device);
  // A Tegra GPU is on no PCI bus, and answers zeros.
  if (domain && bus && slot && !(integrated && *domain == 0 && *bus == 0))
    device.pci_address = pci_address(*domain, *bus, *slot, 0);

  DeviceApi& api = device.apis[Backend::cuda] = {.index = index, .memory_bytes = device.memory_bytes};
  if (attribute(cuda::compute_mode) == cuda::compute_mode_prohibited) {
    api.status = Status::unusable;
    api.reason = "its compute mode is set to prohibited";
  }
  return {.device = device, .luid = luid_of(driver, ordinal)};
}

void read_cuda(const Sysroot& /*root*/, SourceReport& report) {
  const cuda::Started started = cuda::start_driver();
  const cuda::Driver& driver = started.driver;
  const cuda::Result status = started.status;
  report.state.library = driver.library.path();
  if (int version = 0; status != cuda::stub_library &&
                       answered(driver, driver.driver_version(&version), "the CUDA version", report) && version > 0) {
    report.state.driver_cuda = formatted("{}.{}", version / 1000, version % 1000 / 10);
  }
  report.state.driver_version = version_in_file_name(driver.library.path());
  if (status != cuda::success) {
    report.state.error_code = status;
    return report.fail(status == cuda::no_device ? Status::no_device : Status::unusable,
                       explain_failed_start(driver, status));
  }
  int count = 0;
  driver.check(driver.device_count(&count), "count the devices");
  sight_each(report, count, [&](int64_t index) { return read_cuda_device(driver, static_cast<int>(index), report); });
}

bool can_compile_cuda(const Host& host, const Device& device) {
  constexpr int oldest_for_cuda_13 = 75;
  const auto driver = Version::find_in(host.state(Backend::cuda).driver_cuda);
  return std::any_of(host.toolchains.begin(), host.toolchains.end(), [&](const Toolchain& tool) {
    // nvcc is not run, so it counts through the toolkit beside it.
    const bool has_nvcc = std::any_of(host.toolchains.begin(), host.toolchains.end(),
                                      [](const auto& other) { return other.name == "nvcc"; });
    const auto version = Version::find_in(tool.version);
    return (tool.name == "nvrtc" || (tool.name == "cuda" && has_nvcc)) && version && driver &&
           version->part(0) <= driver->part(0) &&
           (version->part(0) < 13 || sm_number(device.arch) >= oldest_for_cuda_13);
  });
}

std::vector<Tier> cuda_tiers(const Host& host, const Device& device) {
  std::vector<Tier> tiers = {{70, "ptx"}};  // the driver compiles it
  if (can_compile_cuda(host, device)) tiers.push_back({60, "cuda_c"});
  return tiers;
}

Environment pin_cuda(const Host& host, const Device& device) {
  const std::optional<int64_t> index = device.apis.at(Backend::cuda).index;
  const std::string uuid = device.uuid.empty() && device.id.starts_with("uuid:") ? device.id.substr(5) : device.uuid;
  if (uuid.starts_with("GPU-") || uuid.starts_with("MIG-")) return {{cuda_mask, uuid}};
  return mask_by_index(host, cuda_mask, cuda_mask, index);
}

}  // namespace

template <>
BackendProbe probe_of<Backend::cuda>() {
  return {.place = 20, .read = read_cuda, .tiers = cuda_tiers, .pin = pin_cuda};
}

}  // namespace rigfit
