#include "probe/pinning.hpp"

#include <algorithm>

#include "probe/sources.hpp"

namespace rigfit {

Environment mask_by_index(const Host& host, const char* variable, const std::string& mask_in_force,
                          std::optional<int64_t> index) {
  if (!index || *index < 0) return {};
  const auto mask = host.environment.find(mask_in_force);
  if (mask == host.environment.end()) return {{variable, std::to_string(*index)}};
  const Strings entries = split(mask->second, ',');
  if (*index >= std::ssize(entries)) return {};
  return {{variable, std::string(trim(entries[static_cast<size_t>(*index)]))}};
}

bool has_own_rocm_uuid(const Host& host, const Device& device) {
  return device.uuid.size() == 16 && device.partition != true &&
         std::count_if(host.devices.begin(), host.devices.end(),
                       [&](const Device& other) { return other.uuid == device.uuid; }) == 1;
}

Host with_slice_shown(Host host, const std::string& device_choice) {
  if (device_choice.empty() || device_choice == "all" || host.environment.contains(cuda_mask)) return host;
  const Device& chosen = host.pick(device_choice);
  if (!chosen.apis.contains(Backend::cuda) || chosen.apis.at(Backend::cuda).cause != "one_slice") return host;
  const DeviceApi hidden = chosen.apis.at(Backend::cuda);
  for (Device& device : host.devices) {
    if (&device == &chosen) {
      device.apis[Backend::cuda] = {.index = 0};
    } else if (host.can_use(device, Backend::cuda)) {
      device.apis[Backend::cuda] = {
          .status = hidden.status, .reason = "another MIG slice was chosen", .cause = hidden.cause};
    }
  }
  return host;
}

Environment pinning_variables(const Host& host, const Device& device, Backend backend) {
  const auto probe = backend_probes().find(backend);
  const auto api = device.apis.find(backend);
  if (probe == backend_probes().end() || probe->second.pin == nullptr) return {};
  if (api == device.apis.end() || api->second.status != Status::ok) return {};
  return probe->second.pin(host, device);
}

EnvironmentChanges slice_mask(Device& device, Backend backend) {
  if (backend != Backend::cuda || !device.uuid.starts_with("MIG-")) return {};
  device.apis[Backend::cuda].index = 0;
  return {{"CUDA_VISIBLE_DEVICES", device.uuid}};
}

}  // namespace rigfit
