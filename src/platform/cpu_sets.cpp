#include <algorithm>
#include <iterator>
#include <set>

#include "base/format.hpp"
#include "platform/cgroup_folders.hpp"
#include "platform/core_types.hpp"
#include "platform/native.hpp"
#include "platform/processors.hpp"

namespace rigfit {
namespace {

// The same text for all threads of a core. Kernels differ in which files they have, and captures in which they kept.
std::string core_of(const Sysroot& root, int cpu) {
  if (const auto native = native_processor(root); native != nullptr && native->cores.contains(cpu))
    return std::to_string(native->cores.at(cpu));
  const std::string topology = formatted("/sys/devices/system/cpu/cpu{}/topology/", cpu);
  for (const char* file : {"thread_siblings_list", "core_cpus_list", "thread_siblings", "core_cpus"}) {
    if (auto siblings = root.text(topology + file)) return std::move(*siblings);
  }
  const auto core = root.text(topology + "core_id");
  return core ? root.text(topology + "physical_package_id").value_or("") + "/" + *core : "";
}

std::map<int, std::string> cores_of(const Sysroot& root, const std::vector<int>& cpus) {
  std::map<int, std::string> cores;
  std::optional<std::map<int, std::map<std::string, std::string>>> processors;
  for (const int cpu : cpus) {
    std::string& core = cores[cpu] = core_of(root, cpu);
    if (!core.empty()) continue;
    if (!processors) processors = cpuinfo_by_processor(root);
    auto& info = (*processors)[cpu];
    core = info.contains("core id") ? info["physical id"] + "/" + info["core id"] : formatted("alone {}", cpu);
  }
  return cores;
}

std::vector<int> online_cpus_of_capture(const Sysroot& root) {
  const std::string folder = "/sys/devices/system/cpu/";
  std::vector<int> cpus = parse_cpu_list(root.text(folder + "online").value_or(""));
  if (const auto native = native_processor(root); cpus.empty() && native != nullptr) {
    for (const auto& [cpu, core] : native->cores) cpus.push_back(cpu);
  }
  if (!cpus.empty()) return cpus;
  for (const std::string& name : root.list(folder)) {
    const int64_t number = name.starts_with("cpu") ? parse_integer(name.substr(3)).value_or(-1) : -1;
    if (number >= 0 && number < max_cpus && root.text(folder + name + "/online") != "0")
      cpus.push_back(static_cast<int>(number));
  }
  if (cpus.empty()) {
    for (const auto& [cpu, info] : cpuinfo_by_processor(root)) cpus.push_back(cpu);
  }
  std::sort(cpus.begin(), cpus.end());
  return cpus;
}

// What the affinity mask was when the tree was captured.
std::vector<int> allowed_cpus_of_capture(const Sysroot& root) {
  std::vector<int> cpus = online_cpus_of_capture(root);
  Strings lists = {root.table("/proc/self/status", ':')["Cpus_allowed_list"]};
  for (const std::string& folder : cgroup_folders(root, "cpuset")) {
    auto list = root.text(folder + "/cpuset.cpus.effective");
    if (!list) list = root.text(folder + "/cpuset.effective_cpus");
    if (!list) list = root.text(folder + "/cpuset.cpus");
    lists.push_back(list.value_or(""));
  }
  for (const std::string& list : lists) {
    const std::vector<int> allowed = parse_cpu_list(list);
    std::vector<int> both;
    std::set_intersection(cpus.begin(), cpus.end(), allowed.begin(), allowed.end(), std::back_inserter(both));
    if (!both.empty()) cpus = std::move(both);
  }
  return cpus;
}

}  // namespace

std::vector<int> parse_cpu_list(std::string_view text) {
  std::set<int> cpus;
  for (const std::string& range : split(text, ',')) {
    const Strings ends = split(range, '-');
    const auto first = parse_integer(ends.front());
    const auto last = parse_integer(ends.back());
    if (!first || !last) continue;
    for (int64_t cpu = *first; cpu <= *last && cpu < max_cpus; ++cpu) cpus.insert(static_cast<int>(cpu));
  }
  return {cpus.begin(), cpus.end()};
}

std::vector<int> usable_cpus(const Sysroot& root) {
  std::vector<int> cpus;
  std::vector<int> siblings;
  std::set<std::string> taken;
  const std::vector<int> allowed = root.is_live() ? allowed_cpus() : allowed_cpus_of_capture(root);
  const std::map<int, std::string> cores = cores_of(root, allowed);
  for (const CoreType& type : core_types(root, allowed)) {
    for (const int cpu : type.cpus) (taken.insert(cores.at(cpu)).second ? cpus : siblings).push_back(cpu);
  }
  cpus.insert(cpus.end(), siblings.begin(), siblings.end());
  // Rounded down: a thread beyond the quota gets the whole group throttled.
  const double quota = cpu_quota_cores(root).value_or(max_cpus);
  if (quota < static_cast<double>(cpus.size())) cpus.resize(std::max<size_t>(1, static_cast<size_t>(quota)));
  return cpus;
}

bool may_use_every_cpu() {
  return allowed_cpus() == parse_cpu_list(Sysroot().text("/sys/devices/system/cpu/online").value_or(""));
}

int64_t physical_cores(const Sysroot& root, const std::vector<int>& cpus) {
  std::set<std::string> cores;
  for (const auto& [cpu, core] : cores_of(root, cpus)) cores.insert(core);
  return static_cast<int64_t>(cores.size());
}

}  // namespace rigfit
