// Reads the machine code of the embedded CUDA kernels.

#include "backends/matrix_instructions.hpp"
#include "backends/resources.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

class Disassembly : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    NEED(*cuobjdump_path != 0 && !embedded_cuda_images().empty(), "cuobjdump and embedded CUDA kernels");
  }

  std::string dump(const PortableProgram& program, const Strings& options) {
    std::string name = program.name + "." + GetParam();
    if (name == "matrix_nvidia.sm_120") name += "a";
    for (const Resource& image : embedded_cuda_images()) {
      if (image.name != name) continue;
      session_.variables["PATH"] = parent_of(cuobjdump_path);  // for nvdisasm
      Strings command = {cuobjdump_path, session_.folder.write(name, image.bytes)};
      command.insert(command.end(), options.begin(), options.end());
      return session_.run(command).out;
    }
    ADD_FAILURE() << name << " is not embedded";
    return "";
  }

  // The opcodes, with their modifiers.
  Strings instructions(KernelId kernel) {
    return opcodes_in(dump(PortableProgram::holding(kernel), {"-sass", "-fun", name_of(kernel)}));
  }

  static Strings opcodes_in(const std::string& listing) {
    Strings opcodes;
    for (const std::string& line : split(listing, '\n')) {
      const Strings parts = words(line);
      if (parts.size() > 2 && glob_match("/*????*/", parts[0]) && parts[0].size() > 2)
        opcodes.push_back(parts[parts[1].starts_with('@') ? 2 : 1]);
    }
    return opcodes;
  }

  static int64_t count(const Strings& opcodes, const char* pattern) {
    return std::count_if(opcodes.begin(), opcodes.end(),
                         [&](const std::string& opcode) { return glob_match(pattern, opcode); });
  }

 private:
  Session session_;
};

TEST_P(Disassembly, ChainsAreFusedMultiplyAddsAndNothingSplit) {
  const Strings single = instructions(KernelId::fma_fp32);
  EXPECT_GE(count(single, "FFMA"), 2 * portable_chains * steps_per_round);
  EXPECT_EQ(count(single, "FMUL*") + count(single, "FADD*"), 0);
  const Strings twice = instructions(KernelId::fma_fp64);
  EXPECT_GE(count(twice, "DFMA"), 2 * portable_chains * steps_per_round);
  EXPECT_EQ(count(twice, "DMUL*") + count(twice, "DADD*"), 0);
}

TEST_P(Disassembly, StreamsMove128BitsAtATime) {
  for (const KernelId kernel :
       {KernelId::stream_read, KernelId::stream_write, KernelId::stream_copy, KernelId::stream_triad}) {
    const Strings code = instructions(kernel);
    EXPECT_GT(count(code, "??G*.128*"), 0) << name_of(kernel);
    EXPECT_EQ(count(code, "LDG*"), count(code, "LDG*.128*")) << name_of(kernel);
    EXPECT_EQ(count(code, "STG*") - count(code, "STG*.128*"), kernel == KernelId::stream_read ? 1 : 0)
        << name_of(kernel);
  }
}

TEST_P(Disassembly, PackedChainsAreOneInstructionAStep) {
  EXPECT_GE(count(instructions(KernelId::fma_fp16), "HFMA2*"), 2 * portable_chains * steps_per_round);
  EXPECT_GE(count(instructions(KernelId::fma_int8), "IDP.4A*"), 2 * portable_chains * steps_per_round);
}

TEST_P(Disassembly, EachMatrixProductIsOneTensorInstruction) {
  const std::string listing = dump(PortableProgram::nvidia_matrices(), {"-sass"});
  int kernels = 0;
  for (const MatrixInstruction& instruction : nvidia_matrix_instructions()) {
    const size_t start = listing.find("Function : " + instruction.kernel_name() + "\n");
    if (start == std::string::npos) continue;
    const Strings code = opcodes_in(listing.substr(start, listing.find("Function : ", start + 1) - start));
    EXPECT_EQ(count(code, instruction.name == "wgmma" ? "?GMMA.*" : "?MMA.*"), 2 * pairs_per_round * instruction.chains)
        << instruction.kernel_name();
    ++kernels;
  }
  EXPECT_GE(kernels, std::string(GetParam()) == "sm_90a" ? 20 : 4);
}

TEST_P(Disassembly, NothingSpills) {
  for (const KernelId kernel : {KernelId::fma_fp32, KernelId::fma_fp64, KernelId::fma_fp16, KernelId::stream_read,
                                KernelId::chase, KernelId::tile_sum_0}) {
    const std::string usage = dump(PortableProgram::holding(kernel), {"-res-usage"});
    EXPECT_THAT(usage, HasSubstr("Function " + name_of(kernel)));
    EXPECT_THAT(usage, Not(::testing::ContainsRegex("(STACK|LOCAL):[1-9]")));
  }
  EXPECT_THAT(dump(PortableProgram::nvidia_matrices(), {"-res-usage"}),
              Not(::testing::ContainsRegex("(STACK|LOCAL):[1-9]")));
}

TEST_P(Disassembly, LiveValuesOccupyRegisters) {
  EXPECT_THAT(dump(PortableProgram::holding(KernelId::tile_sum_112), {"-res-usage"}),
              ::testing::ContainsRegex("tile_sum_112:\n +REG:1[1-9][0-9] "));
}

INSTANTIATE_TEST_SUITE_P(, Disassembly,
                         ::testing::Values("sm_75", "sm_80", "sm_86", "sm_89", "sm_90a", "sm_100", "sm_120"),
                         [](const auto& run) { return run.param; });

}  // namespace
}  // namespace rigfit::test
