// Reads the machine code of the GEMM kernels, as first guessed for a large product on an H100.

#include "drivers/nvrtc.hpp"
#include "measure/gemm/device_kernel.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

// It runs nothing.
class Hopper final : public Executor {
 public:
  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }
  std::unique_ptr<Buffer> allocate(int64_t /*bytes*/, Memory /*memory*/) override { throw std::logic_error("unused"); }
  Kernel& load(KernelId /*kernel*/) override { throw std::logic_error("unused"); }
  void copy(Buffer& /*from*/, Buffer& /*to*/, int64_t /*bytes*/) override {}
  void flush() override {}
  void wait() override {}
  std::optional<double> time(const std::function<void()>& /*enqueue*/) override { return std::nullopt; }
  void compile_ahead(const KernelSource& source) override { started.push_back(source); }

  std::vector<KernelSource> started;

 private:
  Capabilities capabilities_{.max_group_size = 1024, .max_shared_bytes = 232448, .compute_units = 132};
};

class GemmInstructions : public ::testing::Test {
 protected:
  void SetUp() override { NEED(*cuobjdump_path != 0 && *nvrtc_path != 0, "cuobjdump and NVRTC"); }

  void read_main_loop(decltype(gemm::tiled_kernel) make, Number dtype) {
    Hopper executor;
    const Device device{.arch = "sm_90"};
    const gemm::Problem problem{4096, 4096, 4096, dtype};
    const auto kernel = make({Backend::cuda, executor, device});
    const KernelSource source = kernel->source_of(problem, kernel->first_guess(problem));
    const std::string cubin = nvrtc::Compiler(Library({nvrtc_path})).compile(source.with_definitions(), {}, "sm_90");
    Session session;
    session.variables["PATH"] = parent_of(cuobjdump_path);  // for nvdisasm
    const std::string listing =
        session.run({cuobjdump_path, "-sass", "-fun", source.entry, session.folder.write("cubin", cubin)}).out;
    EXPECT_THAT(listing, Not(HasSubstr(" STL"))) << "registers are spilled";

    // The longest stretch that a branch leads back over. Every instruction has 16 bytes.
    Strings opcodes;
    for (const std::string& line : split(listing, '\n')) {
      const Strings parts = words(line);
      if (parts.size() < 3 || !glob_match("/*????*/", parts[0])) continue;
      opcodes.push_back(parts[parts[1].starts_with('@') ? 2 : 1]);
      if (opcodes.back() != "BRA") continue;
      const int64_t target = std::stoll(line.substr(line.find("0x")), nullptr, 16) / 16;
      if (std::ssize(opcodes) - target > std::ssize(loop)) loop.assign(opcodes.begin() + target, opcodes.end());
    }
  }

  [[nodiscard]] int64_t count(const char* pattern) const {
    return std::count_if(loop.begin(), loop.end(),
                         [&](const std::string& opcode) { return glob_match(pattern, opcode); });
  }

  Strings loop;
};

TEST_F(GemmInstructions, TheTiledLoopIsNearlyAllMultiplyAdds) {
  read_main_loop(gemm::tiled_kernel, Number::fp32);
  EXPECT_EQ(count("FFMA"), 8 * 16 * 8);
  EXPECT_GT(100 * count("FFMA"), 88 * std::ssize(loop));
  EXPECT_EQ(count("LDS*"), count("LDS.128"));
  EXPECT_EQ(count("LDG.E.128*"), 3);
}

TEST_F(GemmInstructions, TheTensorLoopCopiesAsynchronouslyAndHasOneBarrier) {
  read_main_loop(gemm::mma_kernel, Number::bf16);
  EXPECT_EQ(count("HMMA.16816.F32.BF16"), 128);
  EXPECT_EQ(count("LDSM*"), 32);
  EXPECT_EQ(count("LDGSTS*.128"), 12);
  EXPECT_EQ(count("BAR*"), 1);
  EXPECT_LT(std::ssize(loop), 300);
}

TEST(GemmKernels, AnExpectedConfigurationIsCompiledAhead) {
  Hopper executor;
  const Device device{.arch = "sm_90"};
  const gemm::Problem problem{512, 512, 512, Number::bf16};
  const auto kernel = gemm::mma_kernel({Backend::cuda, executor, device});
  kernel->expect(problem, kernel->first_guess(problem));
  EXPECT_TRUE(executor.started == std::vector{kernel->source_of(problem, kernel->first_guess(problem))});
}

}  // namespace
}  // namespace rigfit::test
