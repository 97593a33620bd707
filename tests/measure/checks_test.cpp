// Plants faults in a real back end, and shows that the benchmarks notice.

#include <list>

#include "backends/cpu/executor.hpp"
#include "measure/benchmarks.hpp"
#include "probe/cpu.hpp"
#include "support/fake_kernel.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

class Saboteur final : public Executor {
 public:
  [[nodiscard]] const Capabilities& capabilities() const override { return real_->capabilities(); }
  std::unique_ptr<Buffer> allocate(int64_t bytes, Memory memory) override { return real_->allocate(bytes, memory); }
  Kernel& load(KernelId kernel) override {
    return !victim || kernel == victim ? tampered(real_->load(kernel)) : real_->load(kernel);
  }
  std::vector<MatrixKernel> load_matrix_kernels(Number input) override {
    std::vector<MatrixKernel> kernels = real_->load_matrix_kernels(input);
    for (MatrixKernel& matrix : kernels) matrix.kernel = &tampered(*matrix.kernel);
    return kernels;
  }
  void flush() override {}
  void wait() override {}
  void copy(Buffer& from, Buffer& to, int64_t bytes) override { real_->copy(from, to, bytes - lost_bytes); }

  std::optional<double> time(const std::function<void()>& enqueue) override {
    return *real_->time(enqueue) * timer_factor;
  }

  Measurement run(const std::string& benchmark) {
    Bench bench(*this, device, device, {.budget_seconds = 0.01, .sample_seconds = 0.0005}, sensors);
    bench.memory_limit = 32 * MiB;
    Findings findings;
    run_benchmark(benchmark_named(benchmark), bench, Backend::cpu, findings);
    for (const Skip& skip : findings.skipped) {
      if (skip.cause == SkipCause::wrong_result) throw Error(Failure::wrong_result, skip.reason);
    }
    return findings.measurements.at(0);
  }

  Device device = read_cpu(Sysroot());
  std::optional<KernelId> victim;
  Sysroot sensors;
  std::function<void(Launch&)> tamper;
  int64_t lost_bytes = 0;
  double timer_factor = 1;

 private:
  Kernel& tampered(Kernel& real) {
    Kernel& fake = fakes_.emplace_back([this, &real](Launch changed) {
      changed.kernel = &real;
      if (tamper) tamper(changed);
      real_->launch(changed);
    });
    fake.values_per_item = real.values_per_item;
    fake.recurrence = real.recurrence;
    return fake;
  }

  std::unique_ptr<Executor> real_ = open_cpu(chosen_instruction_set());
  std::list<FakeKernel> fakes_;
};

std::string verdict(const std::string& benchmark, std::optional<KernelId> victim,
                    const std::function<void(Launch&)>& tamper) {
  Saboteur saboteur;
  saboteur.victim = victim;
  saboteur.tamper = tamper;
  return error_of([&] { saboteur.run(benchmark); });
}

TEST(Checks, AKernelThatSkipsGroupsYieldsNoFigure) {
  const std::map<std::string, KernelId> kernels = {{"compute.fp32", KernelId::fma_fp32},
                                                   {"compute.fp64", KernelId::fma_fp64},
                                                   {"bandwidth.read", KernelId::stream_read},
                                                   {"bandwidth.write", KernelId::stream_write},
                                                   {"bandwidth.copy", KernelId::stream_copy},
                                                   {"bandwidth.triad", KernelId::stream_triad},
                                                   {"launch.enqueue", KernelId::count},
                                                   {"launch.round_trip", KernelId::count},
                                                   {"launch.sync", KernelId::count},
                                                   {"bandwidth.random_read", KernelId::gather},
                                                   {"bandwidth.strided", KernelId::gather},
                                                   {"bandwidth.random_write", KernelId::scatter},
                                                   {"caches", KernelId::chase}};
  for (const auto& [benchmark, kernel] : kernels) {
    EXPECT_EQ(verdict(benchmark, kernel, nullptr), "no error");
    EXPECT_THAT(verdict(benchmark, kernel, [](Launch& launch) { launch.groups /= 2; }), HasSubstr("wrong result"))
        << benchmark;
  }
}

TEST(Checks, OneMissingRoundOfThousandsIsNoticed) {
  EXPECT_THAT(verdict("compute.fp32", KernelId::fma_fp32, [](Launch& launch) { --launch.scalars[0]; }),
              HasSubstr("wrong result"));
}

TEST(Checks, AMatrixKernelThatDropsARoundOrAGroupYieldsNoFigure) {
  if (open_cpu(chosen_instruction_set())->load_matrix_kernels(Number::int8).empty())
    GTEST_SKIP() << "this CPU has no dot products";
  const auto when_timed = [](auto change) {
    return [change](Launch& launch) {
      if (launch.groups > 1) change(launch);
    };
  };
  EXPECT_EQ(verdict("matrix.int8", {}, nullptr), "no error");
  EXPECT_THAT(verdict("matrix.int8", {}, [](Launch& launch) { launch.scalars[0] /= 2; }), HasSubstr("add up to"));
  EXPECT_THAT(verdict("matrix.int8", {}, when_timed([](Launch& launch) { --launch.scalars[0]; })), HasSubstr("gained"));
  EXPECT_THAT(verdict("matrix.int8", {}, when_timed([](Launch& launch) { --launch.groups; })), HasSubstr("differ"));
}

TEST(Energy, WorkPerJouleIsTheRateOverTheCountersPower) {
  const Folder tree;
  const std::string zone = "sys/class/powercap/intel-rapl:0/";
  tree.write(zone + "name", "package-0\n");
  tree.write(zone + "max_energy_range_uj", "262143328850\n");
  tree.write(zone + "energy_uj", "0\n");
  Saboteur saboteur;
  saboteur.sensors = Sysroot(tree.path());
  saboteur.victim = KernelId::stream_read;
  EXPECT_THAT(error_of([&] { saboteur.run("energy.read"); }), HasSubstr("does not advance"));
  // A counter that charges a microjoule for each KiB that a launch reads.
  int64_t microjoules = 0;
  saboteur.tamper = [&](Launch& launch) {
    microjoules += launch.groups * launch.scalars[1] * 64 / KiB;
    tree.write(zone + "energy_uj", std::to_string(microjoules));
  };
  const Measurement figure = saboteur.run("energy.read");
  EXPECT_NEAR(figure.value, 1024e6, 1e3);
  EXPECT_EQ(figure.unit, "B/J");
}

TEST(Checks, SwappedOperandsAreNoticed) {
  const auto swap = [](Launch& launch) { std::swap(launch.buffers[0], launch.buffers[1]); };
  EXPECT_THAT(verdict("bandwidth.triad", KernelId::stream_triad, swap), HasSubstr("wrong result"));
}

TEST(Checks, AShortTransferIsNoticed) {
  Saboteur saboteur;
  saboteur.lost_bytes = 4;
  EXPECT_THAT(error_of([&] { saboteur.run("transfer.to_host"); }), HasSubstr("wrong result"));
}

TEST(Flags, ARateAboveTheCeilingAndASmallWorkingSetAreFlagged) {
  Saboteur saboteur;
  saboteur.device = {.vendor = "nvidia", .memory_clock_hz = 1e3, .bus_width_bits = 8, .last_cache_bytes = GiB};
  const Measurement figure = saboteur.run("bandwidth.read");
  EXPECT_EQ(figure.ceiling, 2e3);
  EXPECT_THAT(figure.flags, ::testing::IsSupersetOf({flag::above_ceiling, flag::may_hit_cache}));
}

TEST(Flags, ABrokenDeviceTimerGivesWayToTheHosts) {
  for (const double factor : {0.0, 1e-6, 0.02, 1e6}) {
    Saboteur saboteur;
    saboteur.timer_factor = factor;
    EXPECT_THAT(saboteur.run("compute.fp32").flags, Contains(flag::host_timed));
  }
}

}  // namespace
}  // namespace rigfit::test
