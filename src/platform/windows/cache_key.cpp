#include "platform/cache_key.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "platform/native.hpp"
#include "platform/system.hpp"
#include "platform/windows/win32.hpp"

namespace rigfit {
namespace {

// Those that steer a driver, a loader or the search for toolkits. The block is sorted.
Strings driver_variables() {
  static const Strings patterns = words(
      "CUDA_* NVIDIA_* HIP_* ROCM_* GPU_* AMD_* VK_* OCL_* OPENCL_* RIGFIT_CUDA_PATH PATH CONDA_PREFIX VIRTUAL_ENV");
  Strings set;
  wchar_t* block = ::GetEnvironmentStringsW();
  for (std::wstring_view entry = block; !entry.empty(); entry = entry.data() + entry.size() + 1) {
    const std::string name = uppercase(win32::narrow(entry.substr(0, entry.find(L'='))));
    if (std::any_of(patterns.begin(), patterns.end(), [&](const auto& pattern) { return glob_match(pattern, name); }))
      set.push_back(win32::narrow(entry));
  }
  ::FreeEnvironmentStringsW(block);
  return set;
}

// Windows rebuilds this key at each boot, and writes to it when a display adapter starts.
std::string last_change_of_adapters() {
  HKEY key = nullptr;
  if (::RegOpenKeyExW(HKEY_LOCAL_MACHINE, LR"(HARDWARE\DEVICEMAP\VIDEO)", 0, KEY_QUERY_VALUE, &key) != ERROR_SUCCESS)
    return "none";
  FILETIME time{};
  ::RegQueryInfoKeyW(key, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                     &time);
  ::RegCloseKey(key);
  return formatted("{} {}", time.dwHighDateTime, time.dwLowDateTime);
}

}  // namespace

std::string machine_cache_key(const Sysroot& root) {
  Strings lines = driver_variables();
  lines.insert(lines.end(),
               {host_name(), last_change_of_adapters(), std::to_string(host_memory(root).total_bytes.value_or(-1))});
  for (const int cpu : allowed_cpus()) lines.push_back(std::to_string(cpu));
  // A folder's time moves when a driver is added or removed.
  const std::string system = environment_variable("SystemRoot").value_or("C:/Windows") + "/System32";
  for (const char* folder : {"", "/DriverStore/FileRepository"}) lines.push_back(file_cache_key(system + folder));
  return join(lines, "\n");
}

std::string file_cache_key(const std::string& path) {
  const auto status = file_status(path);
  return status ? formatted("{} {}", status->bytes, status->modified_ns) : "none";
}

}  // namespace rigfit
