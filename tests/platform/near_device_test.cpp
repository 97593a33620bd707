#include "platform/near_device.hpp"

#include "base/format.hpp"
#include "platform/native.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

TEST(NearDevice, HoldsTheThreadOnTheCardsNodeAndThenLetsItGo) {
  const std::vector<int> all = allowed_cpus();
  if (all.size() < 2) GTEST_SKIP() << "it takes two CPUs";
  const Folder root;
  root.write("sys/bus/pci/devices/near/numa_node", "1\n");
  root.write("sys/bus/pci/devices/near/local_cpulist", formatted("{}\n", all.back()));
  root.write("sys/bus/pci/devices/forbidden/numa_node", "2\n");
  root.write("sys/bus/pci/devices/forbidden/local_cpulist", formatted("{}\n", all.back() + 1));
  {
    const NearDevice placement(Sysroot(root.path()), "near");
    EXPECT_EQ(placement.node(), 1);
    EXPECT_THAT(allowed_cpus(), ElementsAre(all.back()));
  }
  EXPECT_EQ(allowed_cpus(), all);
  for (const char* card : {"forbidden", "unknown"}) {
    const NearDevice placement(Sysroot(root.path()), card);
    EXPECT_EQ(placement.node(), std::nullopt);
    EXPECT_EQ(allowed_cpus(), all);
  }
}

}  // namespace
}  // namespace rigfit::test
