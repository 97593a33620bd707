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
    case cuda::CUDA_ERROR_STUB_LIBRARY:
      return formatted("{} is the toolkit's link-time stub, which shadows any real driver: {}", driver.library.path(),
                       code);
    case cuda::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
      return "the kernel module and libcuda are of different versions: " + code;
    case cuda::CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      return "a cuda-compat library is loaded, which this GPU does not support: " + code;
    case cuda::CUDA_ERROR_SYSTEM_NOT_READY:
      return "the system is not ready, as when the fabric manager is not running: " + code;
    case cuda::CUDA_ERROR_NO_DEVICE: return "the driver offers no device: " + code;
    default: return "the driver does not start: " + code;
  }
}

// A driver refuses what is newer than itself, or foreign to the card. Any other failure is a loss.
bool answered(const cuda::Driver& driver, cuda::Result status, const char* fact, SourceReport& report) {
  if (status != cuda::CUDA_SUCCESS && status != cuda::CUDA_ERROR_INVALID_VALUE &&
      status != cuda::CUDA_ERROR_NOT_SUPPORTED)
    note_loss(report, formatted("failed to read {}: {}", fact, driver.describe(status)));
  return status == cuda::CUDA_SUCCESS;
}

// Without it a MIG slice could be taken for its card, or for another slice.
std::string uuid_from(const cuda::Driver& driver, decltype(cuda::Driver::cuDeviceGetUuid_v2) read,
                      cuda::Ordinal ordinal) {
  cuda::Uuid uuid{};
  const cuda::Result status = read != nullptr ? read(&uuid, ordinal) : cuda::CUDA_ERROR_NOT_SUPPORTED;
  if (status == cuda::CUDA_ERROR_NOT_SUPPORTED) return {};
  driver.check(status, "read its UUID");
  return uuid_text(uuid.data());
}

// Only a card under Windows's display driver model has one, and the others' refusal has no documented code.
std::string luid_of(const cuda::Driver& driver, cuda::Ordinal ordinal) {
  std::array<unsigned char, 8> luid{};
  unsigned nodes = 0;
  const bool has_one =
      driver.cuDeviceGetLuid != nullptr &&
      driver.cuDeviceGetLuid(reinterpret_cast<char*>(luid.data()), &nodes, ordinal) == cuda::CUDA_SUCCESS;
  return has_one ? luid_text(luid.data()) : "";
}

Sighting read_cuda_device(const cuda::Driver& driver, int index, SourceReport& report) {
  cuda::Ordinal ordinal = 0;
  driver.check(driver.cuDeviceGet(&ordinal, index), "find a device");
  const auto attribute = [&](int which) -> std::optional<int64_t> {
    int value = 0;
    const cuda::Result status = driver.cuDeviceGetAttribute(&value, which, ordinal);
    return answered(driver, status, "a device attribute", report) ? std::optional(value) : std::nullopt;
  };
  const auto positive = [&](int which) { return if_positive(attribute(which).value_or(0)); };
  const auto hertz = [&](int which) { return if_positive(1e3 * static_cast<double>(attribute(which).value_or(0))); };

  std::array<char, 256> name{};
  size_t memory = 0;
  driver.check(driver.cuDeviceGetName(name.data(), name.size() - 1, ordinal), "read a device's name");
  answered(driver, driver.cuDeviceTotalMem_v2(&memory, ordinal), "the memory", report);
  const bool integrated = driver.attribute(cuda::CU_DEVICE_ATTRIBUTE_INTEGRATED, ordinal) != 0;
  Device device{
      .name = name.data(),
      .vendor = "nvidia",
      .kind = integrated ? DeviceKind::integrated : DeviceKind::discrete,
      .arch = formatted("sm_{}{}", driver.attribute(cuda::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, ordinal),
                        driver.attribute(cuda::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, ordinal)),
      .compute_units = positive(cuda::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .memory_bytes = if_positive(static_cast<int64_t>(memory)),
      .unified_memory = integrated,
      .clock_hz = hertz(cuda::CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
      .memory_clock_hz = hertz(cuda::CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
      .bus_width_bits = positive(cuda::CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
      .l2_cache_bytes = positive(cuda::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)};
  // A Tegra answers with a clock of its GPU, and a width that changes from one release of its software to the next.
  if (is_tegra(sm_number(device.arch).value_or(0))) {
    device.memory_clock_hz.reset();
    device.bus_width_bits.reset();
  }
  device.last_cache_bytes = device.l2_cache_bytes;
  device.subgroup_size = positive(cuda::CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  device.limits = {positive(cuda::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                   positive(cuda::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                   positive(cuda::CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
                   positive(cuda::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                   positive(cuda::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                   positive(cuda::CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)};
  if (const auto width = attribute(cuda::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH)) {
    device.textures = {*width > 0, if_positive(*width),
                       whole_extent({positive(cuda::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH),
                                     positive(cuda::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT)}),
                       whole_extent({positive(cuda::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH),
                                     positive(cuda::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT),
                                     positive(cuda::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH)})};
  }
#define RIGFIT_KEEP_ATTRIBUTE(vendor_name, number)                       \
  if (std::string_view(#vendor_name).starts_with("CU_DEVICE_ATTRIBUTE")) \
    device.raw.set(#vendor_name, encode(attribute(number)));
  RIGFIT_CUDA_CONSTANTS(RIGFIT_KEEP_ATTRIBUTE)
#undef RIGFIT_KEEP_ATTRIBUTE

  const std::string own = uuid_from(driver, driver.cuDeviceGetUuid_v2, ordinal);
  const std::string parent = uuid_from(driver, driver.cuDeviceGetUuid, ordinal);
  if (contains(device.name, " MIG ") || (!own.empty() && !parent.empty() && own != parent)) {
    device.partition = true;
    device.partition_kind = "mig";
    if (!own.empty()) device.uuid = "MIG-" + own;
    if (!parent.empty() && parent != own) device.parent = "uuid:GPU-" + parent;
  } else if (!own.empty() || !parent.empty()) {
    device.uuid = "GPU-" + (own.empty() ? parent : own);
  }
  const auto domain = attribute(cuda::CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
  const auto bus = attribute(cuda::CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
  const auto slot = attribute(cuda::CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
  // A Tegra GPU is on no PCI bus, and answers zeros.
  if (domain && bus && slot && !(integrated && *domain == 0 && *bus == 0))
    device.pci_address = pci_address(*domain, *bus, *slot, 0);

  DeviceApi& api = device.apis[Backend::cuda] = {.index = index, .memory_bytes = device.memory_bytes};
  if (attribute(cuda::CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == cuda::CU_COMPUTEMODE_PROHIBITED) {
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
  if (int version = 0; status != cuda::CUDA_ERROR_STUB_LIBRARY &&
                       answered(driver, driver.cuDriverGetVersion(&version), "the CUDA version", report) &&
                       version > 0) {
    report.state.driver_cuda = formatted("{}.{}", version / 1000, version % 1000 / 10);
  }
  report.state.driver_version = version_in_file_name(driver.library.path());
  if (status != cuda::CUDA_SUCCESS) {
    report.state.error_code = status;
    return report.fail(status == cuda::CUDA_ERROR_NO_DEVICE ? Status::no_device : Status::unusable,
                       explain_failed_start(driver, status));
  }
  int count = 0;
  driver.check(driver.cuDeviceGetCount(&count), "count the devices");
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
