
#include "backends/cpu/executor.hpp"
#include "backends/cpu/gemm/product.hpp"
#include "backends/cpu/team.hpp"
#include "base/format.hpp"
#include "measure/gemm/cpu_libraries.hpp"
#include "measure/gemm/cpu_space.hpp"

namespace rigfit::gemm {
namespace {

class OwnKernel final : public Implementation {
 public:
  explicit OwnKernel(cpu::Cores& cores) : cores_(cores), threads_(static_cast<int64_t>(cores.team().size())) {}

  [[nodiscard]] std::string name() const override { return own_name; }
  [[nodiscard]] std::optional<std::string> why_not(const Problem& problem) const override {
    if (kernels_for(problem) != nullptr) return std::nullopt;
    return formatted("no {} arithmetic with {} here", name_of(problem.dtype), cores_.instruction_set());
  }

  [[nodiscard]] tune::Space space(const Problem& problem) const override {
    return cpu_space(problem, *kernels_for(problem), threads_);
  }
  [[nodiscard]] Value first_guess(const Problem& problem) const override {
    return cpu_first_guess(problem, *kernels_for(problem), threads_);
  }

  void prepare(const Operands& operands, const Value& config) override {
    const Problem& problem = operands.problem;
    product_.emplace(
        cores_.team(), *kernels_for(problem),
        cpu::GemmOperands{cpu::data_of(*operands.a), cpu::data_of(*operands.b),
                          reinterpret_cast<float*>(cpu::data_of(*operands.c)), problem.m, problem.n, problem.k},
        blocking_of(config));
  }

  void enqueue(int64_t times) override {
    cores_.run_timed([&] { product_->run(times); });
  }

 private:
  [[nodiscard]] const cpu::GemmKernels* kernels_for(const Problem& problem) const {
    return cpu::usable_gemm_kernels(cores_.instruction_set(), problem.dtype);
  }

  cpu::Cores& cores_;
  int64_t threads_;
  std::optional<cpu::Product> product_;
};

}  // namespace

Implementations cpu_implementations(Executor& executor) {
  Implementations implementations;
  implementations.available.push_back(std::make_unique<OwnKernel>(cpu::cores_of(executor)));
  add_cpu_libraries(implementations, cpu::cores_of(executor));
  return implementations;
}

}  // namespace rigfit::gemm
