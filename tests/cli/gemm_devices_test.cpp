// `rigfit profile --only gemm` beyond the CPU's own back end. The conformance suite checks the products.

#include "support/support.hpp"

namespace rigfit::test {
namespace {

TEST(GemmOnDevices, WithoutAToolkitBothRowsSayWhatIsMissing) {
  NEED_STANDINS();
  Session session;
  session.use_machine(std::string(source_folder) + "/tests/standins/machines/small-sm90.json");
  session.variables["RIGFIT_CUDA_PATH"] = session.folder.path();
  const Outcome outcome = session.rigfit({"profile", "--json", "--no-save", "--only", "gemm", "--backend", "cuda",
                                          "--shape", "19x40x56", "--dtype", "fp32"});
  const std::string skipped = json_line(outcome.json().at("skipped"));
  EXPECT_THAT(skipped, HasSubstr("needs an NVRTC"));
  EXPECT_THAT(skipped, HasSubstr("cuBLASLt was not found"));
}

TEST(GemmOnDevices, OneRowOfHalvesTakesTheRowsKernelAndAColdB) {
  NEED_STANDINS();
  Session session;
  session.use_machine(std::string(source_folder) + "/tests/standins/machines/small-sm90.json");
  session.variables["RIGFIT_CUDA_PATH"] = parent_of(nvrtc_path);
  const Outcome outcome = session.rigfit({"profile", "--json", "--no-save", "--only", "gemm", "--backend", "cuda",
                                          "--shape", "1x128x160", "--dtype", "fp16", "--budget", "1ms"});
  const Value figures = outcome.json().at("measurements");
  ASSERT_FALSE(figures.items().empty()) << outcome.out;
  const Value& details = figures.items().back().at("details");
  EXPECT_EQ(details.at("kernel"), Value("gemm_rows"));
  EXPECT_EQ(details.at("b_in_cache"), Value("cold"));
  EXPECT_EQ(details.at("copies_of_b"), Value(4));  // of 40 KiB, and the card has 64 KiB of L2
}

}  // namespace
}  // namespace rigfit::test
