#include "measure/gemm/cpu_libraries.hpp"

#include "backends/cpu/team.hpp"
#include "base/format.hpp"
#include "drivers/onednn.hpp"
#include "platform/processors.hpp"

namespace rigfit::gemm {
namespace {

constexpr double longest_spin_seconds = 0.5;  // Intel's OpenMP spins for 0.2 s

// A library may have several routines for one product. Its one parameter chooses, so it is met at its best.
class CpuLibrary : public Implementation {
 public:
  CpuLibrary(std::string name, cpu::Cores& cores) : name_(std::move(name)), cores_(cores) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] tune::Space space(const Problem& problem) const override {
    const Value::Array choices = routines(problem);
    return choices.size() > 1 ? space_of({{"routine", choices}}) : tune::Space{};
  }
  [[nodiscard]] Value first_guess(const Problem& problem) const override {
    return Value::Object{{"routine", routines(problem).front()}};
  }

  void prepare(const Operands& operands, const Value& config) override {
    const Problem& problem = operands.problem;
    multiply_ = bind({problem.dtype, problem.m, problem.n, problem.k, cpu::data_of(*operands.a),
                      cpu::data_of(*operands.b), reinterpret_cast<float*>(cpu::data_of(*operands.c))},
                     config.at("routine").text());
  }
  void enqueue(int64_t times) override {
    cores_.run_timed([&] {
      for (int64_t i = 0; i < times; ++i) multiply_();
    });
  }
  void rest() override { wait_for_other_threads_to_sleep(longest_spin_seconds); }

 private:
  [[nodiscard]] virtual Value::Array routines(const Problem& problem) const = 0;
  virtual std::function<void()> bind(const blas::Call& call, const std::string& routine) = 0;

  std::string name_;
  cpu::Cores& cores_;
  std::function<void()> multiply_;
};

class CblasLibrary final : public CpuLibrary {
 public:
  CblasLibrary(std::string name, cpu::Cores& cores, blas::Cblas api)
      : CpuLibrary(std::move(name), cores), api_(std::move(api)) {}

  [[nodiscard]] std::optional<std::string> why_not(const Problem& problem) const override {
    if (api_.takes(problem.dtype)) return std::nullopt;
    return formatted("this build has no {} routine", name_of(problem.dtype));
  }
  [[nodiscard]] Value details() const override {
    return Value::Object{{"kernels", api_.core.empty() ? "its own choice" : api_.core},
                         {"version", api_.version},
                         {"library", api_.path},
                         {"threads", api_.threads}};
  }

 private:
  [[nodiscard]] Value::Array routines(const Problem& problem) const override {
    if ((problem.m == 1 || problem.n == 1) && problem.dtype == Number::fp32) return {"gemv", "gemm"};
    return {"gemm"};
  }
  std::function<void()> bind(const blas::Call& call, const std::string& routine) override {
    if (routine == "gemv") return [this, call] { api_.gemv(call); };
    return [this, call] { api_.gemm(call); };
  }

  blas::Cblas api_;
};

class OneDnn final : public CpuLibrary {
 public:
  explicit OneDnn(cpu::Cores& cores) : CpuLibrary("oneDNN", cores) {}

  [[nodiscard]] std::optional<std::string> why_not(const Problem& problem) const override {
    try {
      // Its reference loops are a thousand times slower than any kernel.
      if (!api_.matmul({problem.dtype, 64, 64, 64}).kernel.starts_with("ref") || problem.dtype == Number::fp32)
        return std::nullopt;
      return "it has no kernel for this type on this CPU";
    } catch (const Error& error) {
      return error.what();
    }
  }
  [[nodiscard]] Value details() const override {
    return Value::Object{{"kernels", kernel_}, {"version", api_.version()}, {"library", api_.path()}};
  }

 private:
  [[nodiscard]] Value::Array routines(const Problem& problem) const override {
    if (problem.dtype == Number::fp32) return {"sgemm", "matmul"};
    return {"matmul"};
  }
  std::function<void()> bind(const blas::Call& call, const std::string& routine) override {
    kernel_ = routine;
    if (routine == "sgemm") return [this, call] { api_.sgemm(call); };
    const onednn::Matmul matmul = api_.matmul(call);
    kernel_ = matmul.kernel;
    return [this, matmul] { api_.run(matmul); };
  }

  onednn::Api api_;
  std::string kernel_;
};

}  // namespace

void add_cpu_libraries(Implementations& implementations, cpu::Cores& cores) {
  const auto add_cblas = [&](const char* name, blas::Cblas (*open)(int)) {
    implementations.try_add(
        name, [&] { return std::make_unique<CblasLibrary>(name, cores, open(static_cast<int>(cores.team().size()))); });
  };
  add_cblas("OpenBLAS", blas::Cblas::openblas);
  // MKL makes its OpenMP runtime global. Loaded later, it would take over half of oneDNN's lazily bound calls.
  add_cblas("MKL", blas::Cblas::mkl);
  implementations.try_add("oneDNN", [&] { return std::make_unique<OneDnn>(cores); });
  wait_for_other_threads_to_sleep(longest_spin_seconds);
}

}  // namespace rigfit::gemm
