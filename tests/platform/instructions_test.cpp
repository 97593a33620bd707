#include "platform/instructions.hpp"

#include "platform/sysroot.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

TEST(CpuFeatures, AreAmongThoseThatLinuxLists) {
  auto info = Sysroot().table("/proc/cpuinfo", ':');
  const Strings listed = words(info["flags"] + " " + info["Features"]);
  EXPECT_THAT(usable_cpu_flags(), Not(IsEmpty()));
  for (const char* flag : {"sse2", "avx2", "fma", "avx512f", "avx512bw", "avx512_vnni", "asimd", "asimddp", "asimdhp"})
    EXPECT_EQ(cpu_can_run(flag), has(listed, flag)) << flag;
  EXPECT_FALSE(cpu_can_run("nonsense"));
}

TEST(CpuFeatures, KeepTheFlagsThatNameInstructionsUnderTheirUsualNames) {
  EXPECT_THAT(instruction_features("fpu pni abm ssse3 avx512_future tsc asimddp"),
              ElementsAre("asimddp", "avx512_future", "dotprod", "lzcnt", "sse3", "ssse3"));
}

}  // namespace
}  // namespace rigfit::test
