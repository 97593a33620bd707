#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "backends/cpu/gemm/product.hpp"
#include "backends/cpu/team.hpp"
#include "base/random.hpp"
#include "platform/instructions.hpp"
#include "platform/processors.hpp"

namespace rigfit::cpu {
namespace {

class CpuGemm : public ::testing::TestWithParam<std::string> {
 protected:
  int64_t one_of(const std::vector<int64_t>& choices) { return choices[random.below(choices.size())]; }

  // Small integers, whose sums are exact in any order. NaNs follow, and spoil C if they are read.
  std::vector<double> draw(int64_t count) {
    std::vector<double> values(count + 64, std::nan(""));
    std::generate_n(values.begin(), count, [&] { return static_cast<double>(random.below(15)) - 7; });
    return values;
  }

  void expect_exact(Team& team, const GemmKernels& kernels, int64_t m, int64_t n, int64_t k) {
    const TileSize tile = kernels.good_tiles[random.below(kernels.good_tiles.size())];
    const Blocking blocking{.path = static_cast<Path>(random.below(kernels.input == Number::fp32 ? 5 : 2)),
                            .prefetches = random.below(2) == 0,
                            .tile = {one_of({tile.rows, std::min(m, tile.rows)}), tile.columns},
                            .block_k = one_of({8, 24, 64, 1024}),
                            .block_n = one_of({16, 128, 4096}),
                            .split_m = one_of({1, 1, 2, 5}),
                            .split_k = one_of({1, 1, 2, 7}),
                            .is_alone = random.below(5) == 0};
    const std::vector<double> a = draw(m * k);
    const std::vector<double> b = draw(k * n);
    constexpr int64_t guard = 64;
    std::vector<float> expected(m * n + 2 * guard, 0.5F);
    std::vector<float> found = expected;
    for (int64_t i = 0; i < m * n; ++i) {
      double sum = 0;
      for (const double *x = &a[i / n * k], *end = x + k, *y = &b[i % n]; x < end; ++x)
        sum += *x * y[(x - end + k) * n];
      expected[guard + i] = static_cast<float>(sum);
    }
    const auto packed_a = pack_numbers(kernels.input, a);
    const auto packed_b = pack_numbers(kernels.input, b);
    Product(team, kernels, {packed_a.data(), packed_b.data(), &found[guard], m, n, k}, blocking).run(one_of({1, 2}));
    ASSERT_TRUE(found == expected) << name_of(kernels.input) << " " << m << "x" << n << "x" << k << ", tile "
                                   << blocking.tile.rows << "x" << blocking.tile.columns << ", path "
                                   << static_cast<int>(blocking.path);
  }

  Random random{7};
};

TEST_P(CpuGemm, OddPrimeAndSizeOneShapesAreExactUnderAnyBlocking) {
  const int cpu = usable_cpus(Sysroot()).front();
  Team one({cpu});
  Team three({cpu, usable_cpus(Sysroot()).back(), cpu});
  for (const GemmKernels& kernels : gemm_kernels(GetParam())) {
    // fp16 is only widened, which the base set can do.
    if (kernels.input == Number::bf16 && !cpu_can_run(kernels.needs)) continue;
    expect_exact(three, kernels, 1, 1, 1);
    expect_exact(three, kernels, 1, 131, 2053);
    expect_exact(one, kernels, 13, 67, 2053);
    for (int round = 0; round < 400 && !HasFailure(); ++round) {
      expect_exact(round % 3 == 0 ? three : one, kernels, one_of({1, 1, 2, 3, 5, 7, 11, 12, 17, 29}),
                   one_of({1, 2, 3, 5, 7, 16, 31, 48, 64, 97, 160, 211}), one_of({1, 2, 3, 8, 13, 24, 64, 101}));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, CpuGemm, ::testing::ValuesIn(runnable_instruction_sets()),
                         [](const auto& set) { return set.param; });

}  // namespace
}  // namespace rigfit::cpu
