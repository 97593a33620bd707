#include "measure/benchmarks.hpp"
#include "measure/gemm/problem.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

TEST(Catalogue, NamesExactlyTheBenchmarksThatThereAre) {
  Strings named;
  for (const FigureInfo& figure : all_figures()) add_once(named, std::string(figure.benchmark));
  Strings benchmarks = {gemm::figure_name};
  for (const Benchmark& benchmark : all_benchmarks()) benchmarks.emplace_back(benchmark.name);
  EXPECT_THAT(named, ::testing::UnorderedElementsAreArray(benchmarks));
}

TEST(Catalogue, HasEachTablesRowsInItsEnumeratorsOrder) {
  EXPECT_EQ(name_of(Backend::opencl), "opencl");
  EXPECT_EQ(name_of(Backend::d3d12), "d3d12");
  EXPECT_EQ(name_of(KernelId::count), "count");
  EXPECT_EQ(name_of(KernelId::tile_sum_112), "tile_sum_112");
}

}  // namespace
}  // namespace rigfit::test
