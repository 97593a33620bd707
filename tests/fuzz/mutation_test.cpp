#include <algorithm>

#include "fuzz/targets.hpp"
#include "platform/files.hpp"
#include "support/support.hpp"

namespace rigfit::fuzz {
namespace {

class Mutation : public ::testing::TestWithParam<size_t> {
 protected:
  const Target& target = all_targets()[GetParam()];
};

TEST_P(Mutation, IsReadOrRefusedWithAMessage) {
  const Strings seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) ASSERT_NO_THROW(target.use(seed)) << seed.substr(0, 300);
  Random random(GetParam());
  int accepted = 0;
  for (int round = 0; round < 200; ++round) {
    const std::string input = mutated(mutated(seeds[random.below(seeds.size())], random), random);
    ASSERT_NO_THROW(accepted += accepts(target, input) ? 1 : 0) << input;
  }
  EXPECT_GT(accepted, 0) << "no mutation got past the syntax";
}

// Each file is named TARGET-WHAT. One that names no target would never be replayed, so that fails too.
TEST(FuzzerFindings, NoLongerBreakTheirTargets) {
  const std::string folder = source_path("tests/fuzz/found");
  const Strings names = list_folder(folder);
  ASSERT_FALSE(names.empty());
  for (const std::string& name : names) {
    const auto target = std::find_if(all_targets().begin(), all_targets().end(),
                                     [&](const Target& each) { return name.starts_with(each.name + "-"); });
    ASSERT_NE(target, all_targets().end()) << name << " names no target";
    EXPECT_NO_THROW(accepts(*target, read_file(folder + "/" + name))) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Inputs, Mutation, ::testing::Range<size_t>(0, all_targets().size()),
                         [](const auto& each) { return all_targets()[each.param].name; });

}  // namespace
}  // namespace rigfit::fuzz
