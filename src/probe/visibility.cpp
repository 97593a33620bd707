#include "probe/visibility.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "drivers/cuda.hpp"

namespace rigfit {
namespace {

DeviceApi hidden(std::string reason, const char* cause = "mask") { return {Status::hidden, std::move(reason), cause}; }
DeviceApi unusable(std::string reason, const char* cause) { return {Status::unusable, std::move(reason), cause}; }

bool answered(const BackendState& state) { return state.status == Status::ok || state.status == Status::no_device; }

// A node that is missing or closed explains more than the runtime's "no device".
std::optional<DeviceApi> node_trouble(const Host& host, const std::string& needed, std::string_view family) {
  if (host.wsl == true) return std::nullopt;  // there everything goes through /dev/dxg
  for (const auto& [path, access] : host.device_nodes) {
    if (access == NodeAccess::denied && (path == needed || path.starts_with(family)))
      return unusable("permission denied on " + path, "node_denied");
  }
  const auto node = host.device_nodes.find(needed);
  if (node != host.device_nodes.end() && node->second == NodeAccess::missing)
    return unusable(needed + " is missing", "node_missing");
  return std::nullopt;
}

std::optional<DeviceApi> driver_trouble(const Device& device, std::string_view wanted) {
  if (device.kernel_driver.empty() || device.kernel_driver == wanted) return std::nullopt;
  if (device.kernel_driver == "none") return unusable("no kernel driver is bound to it", "no_driver");
  return unusable(formatted("its kernel driver is {}, not {}", device.kernel_driver, wanted), "wrong_driver");
}

// If CUDA lists as many devices as the mask names, the rest are hidden. Otherwise indices are taken in the bus's order,
// which is CUDA's among equal cards.
bool cuda_mask_hides(const Host& host, const Device& device) {
  if (!host.environment.contains(cuda_mask)) return false;
  const BackendState state = host.state(Backend::cuda);
  if (state.error_code == cuda::CUDA_ERROR_INVALID_DEVICE) return true;  // its answer to a mask with a repeat
  if (!answered(state) && host.drivers_loaded != false) return false;
  Strings uuids;
  std::optional<size_t> own;
  size_t listed = 0;
  for (const Device& other : host.devices) {
    if (&other == &device) own = uuids.size();
    if (other.vendor == "nvidia") uuids.push_back(other.uuid);
    if (other.apis.contains(Backend::cuda) && other.apis.at(Backend::cuda).index) ++listed;
  }
  const std::vector<size_t> picked = apply_mask(host.environment.at(cuda_mask), uuids);
  return listed >= picked.size() || std::find(picked.begin(), picked.end(), own) == picked.end();
}

DeviceApi missing_cuda(const Host& host, const Device& device) {
  const BackendState state = host.state(Backend::cuda);
  if (device.is_divided == true) return unusable("it is in MIG mode; work runs on its slices", "divided");
  if (auto trouble = driver_trouble(device, "nvidia")) return *trouble;
  // NVML's sight of the card proves that the nodes work.
  const bool reachable = state.status == Status::ok || device.raw.find("nvml") != nullptr;
  if (auto trouble = node_trouble(host, "/dev/nvidiactl", "/dev/nvidia"); trouble && !reachable) return *trouble;
  // But NVML does without the node that CUDA's memory needs.
  const bool has_nodes =
      host.device_nodes.contains("/dev/nvidiactl") && host.device_nodes.at("/dev/nvidiactl") == NodeAccess::ok;
  if (auto trouble = node_trouble(host, "/dev/nvidia-uvm", "/dev/nvidia-uvm");
      trouble && has_nodes && state.status == Status::unusable)
    return *trouble;
  const bool another_slice_shown = device.partition_kind == "mig" && state.status == Status::ok;
  if (cuda_mask_hides(host, device))
    return hidden(hidden_reason(cuda_mask, host.environment), another_slice_shown ? "one_slice" : "mask");
  if (state.status != Status::ok) return unusable(state.reason, "backend");
  if (device.partition_kind == "mig")
    return hidden(formatted("CUDA shows a process one MIG slice; {}={} picks this one", cuda_mask, device.uuid),
                  "one_slice");
  if (device.raw.find("nvml") == nullptr) return unusable("this process has not been given it", "not_given");
  return unusable("CUDA does not list it", device.arch.empty() ? "not_a_gpu" : "not_listed");
}

DeviceApi missing_hip(const Host& host, const Device& device, const std::string& hidden_by) {
  const BackendState state = host.state(Backend::hip);
  if (device.is_divided == true) return unusable("it is partitioned; work runs on its partitions", "divided");
  if (auto trouble = driver_trouble(device, "amdgpu")) return *trouble;
  if (auto trouble = node_trouble(host, "/dev/kfd", "/dev/dri/"); trouble && state.status != Status::ok)
    return *trouble;
  const bool shut_out =
      host.container == true && host.sources.at("kfd").status == Status::ok && device.raw.find("kfd") == nullptr;
  if (shut_out) return unusable("this process has not been given it", "not_given");
  if (!hidden_by.empty() && (answered(state) || host.drivers_loaded == false))
    return hidden(hidden_reason(hidden_by, host.environment));
  if (answered(state)) {
    // What these do depends on the ROCm release, so they are blamed only when the runtime has shown it.
    for (const char* variable : {hip_mask, cuda_mask, "GPU_DEVICE_ORDINAL"}) {
      if (host.environment.contains(variable)) return hidden(hidden_reason(variable, host.environment));
    }
  }
  return state.status == Status::ok ? unusable("HIP does not list it", "not_listed")
                                    : unusable(state.reason, "backend");
}

}  // namespace

void place_on_amd_partitions(std::vector<SourceReport>& reports, const Environment& environment) {
  const auto kfd =
      std::find_if(reports.begin(), reports.end(), [](const auto& report) { return report.source == "kfd"; });
  std::vector<const Device*> nodes;
  for (const Sighting& node : kfd->sightings) nodes.push_back(&node.device);
  const auto card = [](const Device& device) { return device.pci_address.substr(0, device.pci_address.find('.')); };
  for (SourceReport& report : reports) {
    if (report.source != "hip" && report.source != "opencl") continue;
    Environment masks = environment;
    if (report.source == "opencl") std::erase_if(masks, [](const auto& entry) { return entry.first != rocr_mask; });
    std::vector<size_t> waiting = amd_visibility(nodes, masks).order;
    for (Sighting& sighting : report.sightings) {
      // AMD's OpenCL extension tells no PCI domain.
      const auto same_slot = [&](const Device* node) {
        return sighting.device.pci_address.size() > 4 &&
               node->pci_address.ends_with(sighting.device.pci_address.substr(4));
      };
      if (sighting.device.vendor == "amd" && std::count_if(nodes.begin(), nodes.end(), same_slot) == 1) {
        sighting.device.pci_address = (*std::find_if(nodes.begin(), nodes.end(), same_slot))->pci_address;
      }
      const auto next = std::find_if(waiting.begin(), waiting.end(),
                                     [&](size_t node) { return card(*nodes[node]) == card(sighting.device); });
      if (next == waiting.end() || !kfd->sightings[*next].place_on_card) continue;
      sighting.place_on_card = kfd->sightings[*next].place_on_card;
      sighting.device.pci_address = nodes[*next]->pci_address;
      waiting.erase(next);
    }
  }
}

void explain_missing_apis(Host& host) {
  std::vector<const Device*> nodes;  // still in KFD's order
  for (const Device& device : host.devices) {
    if (device.raw.find("kfd") != nullptr) nodes.push_back(&device);
  }
  AmdVisibility amd = amd_visibility(nodes, host.environment);
  for (Device& device : host.devices) {
    if (!device.is_gpu()) continue;
    if (device.vendor == "nvidia" && !device.apis.contains(Backend::cuda))
      device.apis[Backend::cuda] = missing_cuda(host, device);
    if (const Value* nvml = device.raw.find("nvml"); nvml != nullptr && nvml->find("lost") != nullptr) {
      for (auto& [backend, api] : device.apis) api = unusable(nvml->at("lost").text(), "lost");
    }
    if (device.vendor != "amd" || device.apis.contains(Backend::hip)) continue;
    const auto node = static_cast<size_t>(std::find(nodes.begin(), nodes.end(), &device) - nodes.begin());
    DeviceApi& api = device.apis[Backend::hip] = missing_hip(host, device, amd.hidden_by[node]);
    const auto place = std::find(amd.order.begin(), amd.order.end(), node);
    if (host.drivers_loaded == false && place != amd.order.end()) api.index = place - amd.order.begin();
  }
}

}  // namespace rigfit
