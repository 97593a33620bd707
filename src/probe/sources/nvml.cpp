#include "drivers/nvml.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "hardware/cuda_target.hpp"
#include "probe/sources.hpp"
#include "probe/sources/losses.hpp"

namespace rigfit {
namespace {

// A missing function, and the refusals that sound cards give, only leave a fact unknown. Any other failure is a loss.
struct Asker {
  template <class Function, class... Arguments>
  bool answers(const char* fact, Function function, Arguments... arguments) const {
    if (function == nullptr) return false;
    const nvml::Result status = function(arguments...);
    constexpr std::array usual = {nvml::NVML_SUCCESS, nvml::NVML_ERROR_NOT_SUPPORTED, nvml::NVML_ERROR_NO_PERMISSION,
                                  nvml::NVML_ERROR_NOT_FOUND, nvml::NVML_ERROR_FUNCTION_NOT_FOUND};
    if (status == nvml::NVML_ERROR_GPU_IS_LOST) {
      met_lost_gpu = true;
    } else if (std::count(usual.begin(), usual.end(), status) == 0) {
      note_loss(report, formatted("failed to read {}: NVML error {}", fact, status));
    }
    return status == nvml::NVML_SUCCESS;
  }

  template <class Answer, class Function, class... Arguments>
  std::optional<Answer> value(const char* fact, Function function, Arguments... arguments) const {
    Answer answer{};
    return answers(fact, function, arguments..., &answer) ? std::optional(answer) : std::nullopt;
  }

  // Under WSL2, driver 555 reports success and gives stray bytes.
  template <class Function, class... Arguments>
  std::string text(const char* fact, Function function, Arguments... arguments) const {
    std::array<char, nvml::NVML_DEVICE_NAME_V2_BUFFER_SIZE + 1> letters{};
    if (!answers(fact, function, arguments..., letters.data(), nvml::NVML_DEVICE_NAME_V2_BUFFER_SIZE)) return {};
    std::string found = letters.data();
    if (std::all_of(found.begin(), found.end(), [](char c) { return c >= ' ' && c <= '~'; })) return found;
    note_loss(report, formatted("NVML garbles {}", fact));
    return {};
  }

  const nvml::Api& api;
  SourceReport& report;
  bool& met_lost_gpu;
};

std::string explain(nvml::Result status) {
  switch (status) {
    case nvml::NVML_ERROR_NO_PERMISSION: return "no permission to use the device nodes (NVML error 4)";
    case nvml::NVML_ERROR_DRIVER_NOT_LOADED: return "the kernel driver is not loaded (NVML error 9)";
    case nvml::NVML_ERROR_GPU_IS_LOST: return "the GPU has fallen off the bus (NVML error 15)";
    case nvml::NVML_ERROR_OPERATING_SYSTEM: return "the operating system blocks access to the GPU (NVML error 17)";
    case nvml::NVML_ERROR_LIB_RM_VERSION_MISMATCH:
      return "the kernel module and the NVML library are of different versions (NVML error 18)";
    default: return formatted("the driver cannot be reached (NVML error {})", status);
  }
}

// What a card and its slices are both asked.
Device identify(const Asker& ask, nvml::Handle handle) {
  Device device{.name = ask.text("a name", ask.api.nvmlDeviceGetName, handle),
                .vendor = "nvidia",
                .uuid = ask.text("a UUID", ask.api.nvmlDeviceGetUUID, handle)};
  device.raw.set("name", device.name);
  device.raw.set("uuid", device.uuid);
  if (!device.uuid.empty() && !device.uuid.starts_with("GPU-") && !device.uuid.starts_with("MIG-"))
    device.uuid.insert(0, "GPU-");
  if (const auto memory = ask.value<nvml::MemoryInfo>("the memory", ask.api.nvmlDeviceGetMemoryInfo, handle);
      memory && memory->total > 0) {
    device.memory_bytes = static_cast<int64_t>(memory->total);
    device.free_memory_bytes = static_cast<int64_t>(memory->free);
    device.raw.set("used_bytes", memory->used);
  }
  return device;
}

Sighting sight_card(const Asker& ask, nvml::Handle handle, unsigned index) {
  const nvml::Api& api = ask.api;
  Sighting sighting{.device = identify(ask, handle), .kind_is_guess = true};
  Device& device = sighting.device;
  device.raw.set("index", index);
  device.raw.set("serial", ask.text("a serial number", api.nvmlDeviceGetSerial, handle));
  if (const auto pci = ask.value<nvml::PciInfo>("a PCI address", api.nvmlDeviceGetPciInfo_v3, handle)) {
    device.pci_address = pci_address(pci->domain, pci->bus, pci->device, 0);
    if (pci->device_and_vendor != 0)
      device.pci_id = pci_id(pci->device_and_vendor & 0xffff, pci->device_and_vendor >> 16);
  }
  int major = 0;
  if (const auto minor = ask.value<int>("the capability", api.nvmlDeviceGetCudaComputeCapability, handle, &major);
      minor && major > 0) {
    device.arch = formatted("sm_{}{}", major, *minor);
    constexpr int gb10 = 121;
    if (is_tegra(10 * major + *minor) || 10 * major + *minor == gb10) device.kind = DeviceKind::integrated;
  }
  const auto hertz = [&](int clock) {
    return if_positive(1e6 * ask.value<unsigned>("a clock", api.nvmlDeviceGetMaxClockInfo, handle, clock).value_or(0));
  };
  device.max_clock_hz = hertz(nvml::NVML_CLOCK_SM);
  device.memory_clock_hz = hertz(nvml::NVML_CLOCK_MEM);
  device.bus_width_bits =
      if_positive<int64_t>(ask.value<unsigned>("the bus width", api.nvmlDeviceGetMemoryBusWidth, handle).value_or(0));
  if (const auto busy = ask.value<nvml::Utilisation>("the utilisation", api.nvmlDeviceGetUtilizationRates, handle))
    device.utilisation = busy->gpu_percent / 100.0;
  device.partition = ask.value<int>("the virtualisation mode", api.nvmlDeviceGetVirtualizationMode, handle) ==
                     nvml::NVML_GPU_VIRTUALIZATION_MODE_VGPU;
  if (*device.partition) device.partition_kind = "vgpu";
  unsigned mode = 0;
  if (ask.value<unsigned>("the MIG mode", api.nvmlDeviceGetMigMode, handle, &mode) &&
      mode == nvml::NVML_DEVICE_MIG_ENABLE)
    device.is_divided = true;
  sighting.is_layered = device.uuid.empty() && device.pci_address.empty();  // as on some Jetsons
  return sighting;
}

void sight_slices(const Asker& ask, nvml::Handle handle, const Device& card) {
  const unsigned most =
      ask.value<unsigned>("the number of slices", ask.api.nvmlDeviceGetMaxMigDeviceCount, handle).value_or(0);
  for (unsigned index = 0; index < most; ++index) {
    const auto slice = ask.value<nvml::Handle>("a slice", ask.api.nvmlDeviceGetMigDeviceHandleByIndex, handle, index);
    if (!slice) continue;  // the numbering has gaps
    Device device = identify(ask, *slice);
    if (device.uuid.empty()) continue;  // nothing else tells it from its siblings
    device.arch = card.arch;
    device.pci_address = card.pci_address;
    device.partition = true;
    device.partition_kind = "mig";
    if (!card.uuid.empty()) device.parent = "uuid:" + card.uuid;
    if (const auto attributes =
            ask.value<nvml::SliceAttributes>("a slice's size", ask.api.nvmlDeviceGetAttributes_v2, *slice))
      device.compute_units = if_positive<int64_t>(attributes->multiprocessors);
    ask.report.sightings.push_back({.device = device});
  }
}

}  // namespace

void read_nvml(const Sysroot& /*root*/, SourceReport& report) {
  const auto [api, status] = nvml::start();
  report.state.library = api.library.path();
  report.state.driver_version = version_in_file_name(api.library.path());
  unsigned count = 0;
  if (const nvml::Result failure = status != nvml::NVML_SUCCESS ? status : api.nvmlDeviceGetCount_v2(&count)) {
    report.state.error_code = failure;
    return report.fail(failure == nvml::NVML_ERROR_DRIVER_NOT_LOADED ? Status::no_device : Status::unusable,
                       explain(failure));
  }
  bool met_lost_gpu = false;
  const Asker ask{api, report, met_lost_gpu};
  if (std::string version = ask.text("the driver's version", api.nvmlSystemGetDriverVersion); !version.empty())
    report.state.driver_version = std::move(version);
  if (const int cuda = ask.value<int>("the CUDA version", api.nvmlSystemGetCudaDriverVersion_v2).value_or(0); cuda > 0)
    report.state.driver_cuda = formatted("{}.{}", cuda / 1000, cuda % 1000 / 10);
  for (unsigned index = 0; index < count; ++index) {
    nvml::Handle handle = nullptr;
    if (const nvml::Result failure = api.nvmlDeviceGetHandleByIndex_v2(index, &handle)) {
      // A job's cgroup shuts it out of the other jobs' cards, which is no fault.
      if (failure == nvml::NVML_ERROR_NO_PERMISSION) continue;
      report.state.status = Status::unusable;
      note_loss(report, formatted("GPU {}: {}", index, explain(failure)));
      continue;
    }
    met_lost_gpu = false;
    Sighting card = sight_card(ask, handle, index);
    // A lost card may still have a handle, and answer with what the driver remembers of it.
    if (met_lost_gpu) {
      note_loss(report, formatted("GPU {}: {}", index, explain(nvml::NVML_ERROR_GPU_IS_LOST)));
      if (card.is_layered) {  // nothing tells which card it is
        report.state.status = Status::unusable;
        continue;
      }
      card.device.raw.set("lost", explain(nvml::NVML_ERROR_GPU_IS_LOST));
    }
    report.sightings.push_back(card);
    if (card.device.is_divided) sight_slices(ask, handle, card.device);
  }
}

}  // namespace rigfit
