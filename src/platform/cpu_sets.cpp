#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "platform/native.hpp"
#include "platform/processors.hpp"

namespace rigfit {
namespace {

std::string core_of(const Sysroot& root, int cpu) {
  if (const NativeProcessor* native = native_processor(root); native != nullptr && native->cores.contains(cpu))
    return std::to_string(native->cores.at(cpu));
  return root.text(formatted("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu))
      .value_or(std::to_string(cpu));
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
  std::set<std::string> cores;
  const std::vector<int> allowed =
      root.is_live() ? allowed_cpus() : parse_cpu_list(root.text("/sys/devices/system/cpu/online").value_or(""));
  for (const int cpu : allowed) {
    (cores.insert(core_of(root, cpu)).second ? cpus : siblings).push_back(cpu);
  }
  cpus.insert(cpus.end(), siblings.begin(), siblings.end());
  // Rounded down: a thread beyond the quota gets the whole group throttled.
  const double quota = cpu_quota_cores(root).value_or(max_cpus);
  if (quota < static_cast<double>(cpus.size())) cpus.resize(std::max<size_t>(1, static_cast<size_t>(quota)));
  return cpus;
}

int64_t physical_cores(const Sysroot& root, const std::vector<int>& cpus) {
  std::set<std::string> cores;
  for (const int cpu : cpus) cores.insert(core_of(root, cpu));
  return static_cast<int64_t>(cores.size());
}

}  // namespace rigfit
