#include "probe/cpu.hpp"

#include <algorithm>
#include <set>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "platform/cgroup.hpp"
#include "platform/instructions.hpp"
#include "platform/native.hpp"
#include "platform/processors.hpp"
#include "probe/report.hpp"

namespace rigfit {
namespace {

void read_caches(const Sysroot& root, const std::vector<int>& cpus, Device& cpu) {
  std::map<int64_t, int64_t> level_totals;
  std::set<std::pair<int, std::string>> counted;  // each CPU's cache folders that belong to a counted instance
  for (const int number : cpus) {
    const std::string caches = formatted("/sys/devices/system/cpu/cpu{}/cache/", number);
    for (const std::string& index : root.list(caches)) {
      const std::string folder = caches + index;
      if (!index.starts_with("index") || counted.contains({number, index}) ||
          root.text(folder + "/type") == "Instruction")
        continue;
      const std::string size = root.text(folder + "/size").value_or("");  // "32K"
      const int64_t bytes =
          std::clamp<int64_t>(parse_integer(size.substr(0, size.find('K'))).value_or(0), 0, GiB) * KiB;
      const int64_t level = root.integer(folder + "/level").value_or(0);
      if (bytes == 0 || level < 1 || level > 3) continue;
      for (const int sharer : parse_cpu_list(root.text(folder + "/shared_cpu_list").value_or("")))
        counted.emplace(sharer, index);
      level_totals[level] += bytes;
      auto& one = level == 1 ? cpu.l1_cache_bytes : level == 2 ? cpu.l2_cache_bytes : cpu.l3_cache_bytes;
      if (!one) one = bytes;
    }
  }
  if (!level_totals.empty()) cpu.last_cache_bytes = level_totals.rbegin()->second;
}

void read_caches(const NativeProcessor& native, const std::vector<int>& cpus, Device& cpu) {
  std::map<int, int64_t> level_totals;
  for (const NativeProcessor::Cache& cache : native.caches) {
    if (cache.level > 3 ||
        std::find_first_of(cpus.begin(), cpus.end(), cache.cpus.begin(), cache.cpus.end()) == cpus.end())
      continue;
    level_totals[cache.level] += cache.bytes;
    auto& one = cache.level == 1 ? cpu.l1_cache_bytes : cache.level == 2 ? cpu.l2_cache_bytes : cpu.l3_cache_bytes;
    if (!one) one = cache.bytes;
  }
  if (!level_totals.empty()) cpu.last_cache_bytes = level_totals.rbegin()->second;
}

std::string vendor_of(std::map<std::string, std::string>& info) {
  static const std::map<std::string, std::string> vendors = {{"GenuineIntel", "intel"}, {"AuthenticAMD", "amd"},
                                                             {"0x41", "arm"},           {"0x4e", "nvidia"},
                                                             {"0x51", "qualcomm"},      {"0x61", "apple"}};
  const auto known = vendors.find(info.contains("vendor_id") ? info["vendor_id"] : info["CPU implementer"]);
  return known != vendors.end() ? known->second : "";
}

}  // namespace

Device read_cpu(const Sysroot& root) {
  const NativeProcessor* native = native_processor(root);
  auto info = native != nullptr ? native->identity : root.table("/proc/cpuinfo", ':');
  const std::vector<int> cpus = usable_cpus(root);
  const HostMemory memory = host_memory(root);
  Device cpu{.id = "cpu",
             .name = join(words(info["model name"]), " "),
             .vendor = vendor_of(info),
             .kind = DeviceKind::cpu,
             .compute_units = if_positive<int64_t>(std::ssize(cpus)),
             .cores = if_positive(physical_cores(root, cpus)),
             .cpu_family = parse_integer(info["cpu family"]),
             .cpu_model = parse_integer(info["model"]),
             .memory_bytes = memory.limit_bytes ? memory.limit_bytes : memory.total_bytes,
             .free_memory_bytes = memory.available_bytes,
             .partition = false,
             .apis = {{Backend::cpu, {}}}};
  if (cpu.name.empty()) cpu.name = info["CPU part"].empty() ? "CPU" : "Arm CPU, part " + info["CPU part"];
  if (info.contains("flags") || info.contains("Features"))
    cpu.features = instruction_features(info["flags"] + " " + info["Features"]);
  if (native != nullptr) {
    read_caches(*native, cpus, cpu);
  } else {
    read_caches(root, cpus, cpu);
  }
  const Value facts = encode(cpu);
  for (const Value::Member& fact : facts.members()) {
    if (has({"id", "kind", "apis"}, fact.key)) continue;
    cpu.sources[fact.key] = native != nullptr                                    ? "system"
                            : contains(fact.key, "memory")                       ? "meminfo"
                            : contains(fact.key, "cache") || fact.key == "cores" ? "sysfs"
                            : fact.key == "compute_units"                        ? "affinity"
                                                                                 : "cpuinfo";
  }
  return cpu;
}

}  // namespace rigfit
