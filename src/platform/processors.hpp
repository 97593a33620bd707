#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "platform/sysroot.hpp"

namespace rigfit {

// A kernel CPU list such as "0-3,8".
std::vector<int> parse_cpu_list(std::string_view text);

// The logical CPUs in the affinity mask (for a captured tree, in its cpuset), cut to the cgroup's quota.
// One thread of each physical core comes first, the fastest cores ahead, so a quota is spent on those.
std::vector<int> usable_cpus(const Sysroot& root);
int64_t physical_cores(const Sysroot& root, const std::vector<int>& cpus);

bool may_use_every_cpu();  // false where that is not known
bool pin_this_thread(int cpu);

// Thread pools spin for a while after their work. Returns false if one still runs after that long.
bool wait_for_other_threads_to_sleep(double max_seconds);

// Tells how much of the CPUs in the affinity mask went to other processes, or to other guests of a hypervisor.
class ForeignLoad {
 public:
  ForeignLoad();
  // `children_seconds` is CPU time that this process's children used meanwhile, which is not foreign.
  [[nodiscard]] double share_since_start(double children_seconds = 0) const;
  [[nodiscard]] size_t cpus() const { return cpus_.size(); }

 private:
  struct Seconds {
    double foreign = 0;
    double stolen = 0;  // by a hypervisor
  };

  [[nodiscard]] Seconds count() const;

  std::vector<int> cpus_;
  double started_;
  Seconds at_start_;
};

}  // namespace rigfit
