// Compiles every portable kernel with AMD's real compiler.

#include <cstring>

#include "backends/matrix_instructions.hpp"
#include "backends/resources.hpp"
#include "drivers/hiprtc.hpp"
#include "measure/recurrences.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

std::string image_of(const PortableProgram& program, const std::string& target) {
  return hiprtc::Compiler(Library({hiprtc_path})).compile(source_with_prelude(program), program.definitions, target);
}

class HipCompiler : public ::testing::TestWithParam<std::pair<const char*, const char*>> {
 protected:
  void SetUp() override { NEED(*hiprtc_path != 0, "hiprtc"); }

  bool holds(const PortableProgram& program, const std::string& kernel) {
    if (!images_.contains(program.name)) {
      images_[program.name] = image_of(program, GetParam().first);
    }
    return contains(images_[program.name], kernel + ".kd");  // its descriptor
  }

 private:
  std::map<std::string, std::string> images_;
};

TEST_P(HipCompiler, BuildsEveryKernelAndTheArchitecturesMatrixInstructions) {
  if (GetParam().first == std::string("gfx950") && std::string(hiprtc_path).ends_with(".6"))
    GTEST_SKIP() << "gfx950 needs ROCm 7";
  for (const std::string& name : all_names<KernelId>())
    EXPECT_EQ(holds(PortableProgram::holding(*parse_enum<KernelId>(name)), name), name != "fma_bf16") << name;
  Strings formats;
  for (const MatrixInstruction& instruction : amd_matrix_instructions()) {
    if (holds(PortableProgram::amd_matrices(), instruction.kernel_name()))
      formats.push_back(name_of(instruction.input) + (instruction.sparse ? "/sparse" : ""));
  }
  EXPECT_EQ(join(formats, " "), GetParam().second);
}

INSTANTIATE_TEST_SUITE_P(
    , HipCompiler,
    ::testing::Values(std::pair("gfx90a", "fp16 bf16 int8 fp64"),
                      std::pair("gfx942", "tf32 fp16 bf16 int8 fp8_fnuz fp16/sparse bf16/sparse int8/sparse fp64"),
                      std::pair("gfx950", "fp64 fp16 bf16 int8 fp8 fp16/sparse bf16/sparse int8/sparse fp4"),
                      std::pair("gfx1100", "fp16 bf16 int8 int4")),
    [](const auto& run) { return run.param.first; });

// A dual instruction is two words and its literal. The first word starts with 110010 and the two opcodes, of 4 and 5
// bits, and FMAAK is opcode 1.
TEST(HipInstructions, OnRdna3And4TheBenchmarksChainsAreIssuedInPairs) {
  NEED(*hiprtc_path != 0, "hiprtc");
  for (const char* target : {"gfx1100", "gfx1151", "gfx1201"}) {
    const std::string image = image_of(PortableProgram::holding(KernelId::fma_fp32), target);
    std::vector<uint32_t> code(image.size() / 4);
    std::memcpy(code.data(), image.data(), 4 * code.size());
    int64_t pairs = 0;
    for (size_t i = 0; i + 2 < code.size(); ++i) {
      if (code[i] >> 17 == 0b110010'0001'00001 && code[i + 2] == recurrence_constant(Number::fp32)) ++pairs;
    }
    EXPECT_GE(2 * pairs, 0.95 * portable_chains * steps_per_round) << target;
  }
}

TEST(HipInstructions, AChipWithoutADotProductHasNoInt8KernelAndNoError) {
  NEED(*hiprtc_path != 0, "hiprtc");
  for (const char* target : {"gfx902", "gfx1013"})
    EXPECT_FALSE(contains(image_of(PortableProgram::holding(KernelId::fma_int8), target), "fma_int8.kd")) << target;
}

}  // namespace
}  // namespace rigfit::test
