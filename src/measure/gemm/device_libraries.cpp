// cuBLASLt, rocBLAS and CLBlast as implementations. The first two are column-major, so they compute C' = B' A'.

#include <algorithm>

#include "backends/gpu/buffer.hpp"
#include "backends/opencl/queue.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "drivers/cuda.hpp"
#include "drivers/cuda_toolkits.hpp"
#include "drivers/gpu_blas.hpp"
#include "drivers/hip.hpp"
#include "measure/gemm/device_kernel.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace rigfit::gemm {
namespace {

constexpr float one = 1;
constexpr float zero = 0;
constexpr const char* own_kernels = "the library's own";  // they do not tell which

// A library's failure costs only its own row.
void check(int status, const char* library, const char* action) {
  if (status != 0) throw Error(Failure::unsupported, formatted("{} could not {}: status {}", library, action, status));
}

Library load(const char* name, const Strings& candidates) {
  try {
    return Library(candidates);
  } catch (const Error& error) {
    if (error.failure() != Failure::absent) throw;
    throw Error(Failure::absent, formatted("{} was not found", name));
  }
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): the libraries take device addresses as pointers
void* address_of(Buffer* buffer) { return reinterpret_cast<void*>(static_cast<gpu::StreamBuffer*>(buffer)->address); }
gpu::Stream stream_of(Buffer* buffer) { return static_cast<gpu::StreamBuffer*>(buffer)->queue().stream; }

class CublasLt final : public Implementation {
 public:
  explicit CublasLt(Executor& executor) : executor_(executor) {
    check(api_.cublasLtCreate(&handle_), "cuBLASLt", "start");
    cleanup_.add([this] { api_.cublasLtDestroy(handle_); });
    // Not one of the FAST types, which would round the operands to TF32.
    check(api_.cublasLtMatmulDescCreate(&operation_, cublaslt::CUBLAS_COMPUTE_32F, cublaslt::CUDA_R_32F), "cuBLASLt",
          "describe a product");
    cleanup_.add([this] { api_.cublasLtMatmulDescDestroy(operation_); });
    check(api_.cublasLtMatmulPreferenceCreate(&preference_), "cuBLASLt", "create its preferences");
    cleanup_.add([this] { api_.cublasLtMatmulPreferenceDestroy(preference_); });
    check(api_.cublasLtMatmulPreferenceSetAttribute(preference_, cublaslt::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                    &workspace_bytes_, sizeof workspace_bytes_),
          "cuBLASLt", "take a workspace");
  }

  [[nodiscard]] std::string name() const override { return "cuBLASLt"; }
  [[nodiscard]] std::optional<std::string> why_not(const Problem& /*problem*/) const override { return std::nullopt; }
  [[nodiscard]] Value details() const override {
    const size_t version = api_.cublasLtGetVersion();
    return Value::Object{{"version", formatted("{}.{}.{}", version / 10000, version / 100 % 100, version % 100)},
                         {"kernels", own_kernels}};
  }

  // Its heuristic's first answer is not always its fastest.
  [[nodiscard]] tune::Space space(const Problem& /*problem*/) const override {
    return space_of({{"suggestion", {0, 1, 2, 3}}});
  }
  [[nodiscard]] Value first_guess(const Problem& /*problem*/) const override {
    return Value::Object{{"suggestion", 0}};
  }

  void prepare(const Operands& operands, const Value& config) override {
    const auto& [m, n, k, dtype] = operands.problem;
    const int input = dtype == Number::fp32   ? cublaslt::CUDA_R_32F
                      : dtype == Number::fp16 ? cublaslt::CUDA_R_16F
                                              : cublaslt::CUDA_R_16BF;
    operands_ = operands;
    a_ = layout(input, k, m);
    b_ = layout(input, n, k);
    c_ = layout(cublaslt::CUDA_R_32F, n, m);
    if (!workspace_) workspace_ = executor_.allocate(workspace_bytes_, Memory::device);

    std::array<cublaslt::Suggestion, 4> found{};
    int count = 0;
    const int status =
        api_.cublasLtMatmulAlgoGetHeuristic(handle_, operation_, b_.get(), a_.get(), c_.get(), c_.get(), preference_,
                                            static_cast<int>(found.size()), found.data(), &count);
    if (status != cublaslt::CUBLAS_STATUS_NOT_SUPPORTED) check(status, "cuBLASLt", "choose an algorithm");
    const int64_t chosen = config.at("suggestion").integer();
    if (chosen >= count || found.at(chosen).state != 0)
      throw Rejected(TrialStatus::over_limit, "cuBLASLt has no algorithm for this type and shape here");
    algorithm_ = found.at(chosen).algorithm;
    enqueue(1);  // loads its kernel
    executor_.wait();
  }

  void enqueue(int64_t times) override {
    void* c = address_of(operands_.c);
    for (int64_t time = 0; time < times; ++time) {
      check(api_.cublasLtMatmul(handle_, operation_, &one, address_of(operands_.next_b()), b_.get(),
                                address_of(operands_.a), a_.get(), &zero, c, c_.get(), c, c_.get(), &algorithm_,
                                address_of(workspace_.get()), workspace_bytes_, stream_of(operands_.c)),
            "cuBLASLt", "multiply");
    }
  }

 private:
  static Strings candidates() {
    const cuda::Driver driver = cuda::start_driver().driver;
    int version = 0;
    driver.check(driver.cuDriverGetVersion(&version), "read the driver's version");
    return cuda_libraries_for_driver("cublasLt", version);
  }

  [[nodiscard]] std::shared_ptr<cublaslt::Layout> layout(int type, int64_t rows, int64_t columns) const {
    cublaslt::Layout* created = nullptr;
    check(api_.cublasLtMatrixLayoutCreate(&created, type, rows, columns, rows), "cuBLASLt", "describe a matrix");
    return {created, api_.cublasLtMatrixLayoutDestroy};
  }

  Executor& executor_;
  cublaslt::Api api_{load("cuBLASLt", candidates())};
  // NVIDIA recommends 32 MiB for Hopper.
  int64_t workspace_bytes_ = std::min(32 * MiB, executor_.capabilities().free_bytes / 16);
  std::unique_ptr<Buffer> workspace_;
  cublaslt::Handle handle_ = nullptr;
  cublaslt::Operation* operation_ = nullptr;
  cublaslt::Preference* preference_ = nullptr;
  Cleanup cleanup_;
  std::shared_ptr<cublaslt::Layout> a_, b_, c_;
  cublaslt::Algorithm algorithm_{};
  Operands operands_;
};

class RocBlas final : public Implementation {
 public:
  RocBlas() {
    check(api_.rocblas_create_handle(&handle_), "rocBLAS", "start");
    cleanup_.add([this] { api_.rocblas_destroy_handle(handle_); });
  }

  [[nodiscard]] std::string name() const override { return "rocBLAS"; }
  [[nodiscard]] std::optional<std::string> why_not(const Problem& /*problem*/) const override { return std::nullopt; }
  [[nodiscard]] Value details() const override {
    std::array<char, 256> text{};
    if (api_.rocblas_get_version_string(text.data(), text.size() - 1) != 0)
      return Value::Object{{"kernels", own_kernels}};
    return Value::Object{{"version", std::string(text.data())}, {"kernels", own_kernels}};
  }

  void prepare(const Operands& operands, const Value& /*config*/) override {
    operands_ = operands;
    require_kernels_for(static_cast<gpu::StreamBuffer*>(operands.c)->queue().device);
    check(api_.rocblas_set_stream(handle_, stream_of(operands.c)), "rocBLAS", "take the stream");
    enqueue(1);  // loads its kernel
    static_cast<gpu::StreamBuffer*>(operands.c)->queue().wait();
  }

  void enqueue(int64_t times) override {
    using namespace roc_blas;
    const Problem& problem = operands_.problem;
    const int input = problem.dtype == Number::fp32   ? rocblas_datatype_f32_r
                      : problem.dtype == Number::fp16 ? rocblas_datatype_f16_r
                                                      : rocblas_datatype_bf16_r;
    const auto m = static_cast<int>(problem.m);
    const auto n = static_cast<int>(problem.n);
    const auto k = static_cast<int>(problem.k);
    void* c = address_of(operands_.c);
    for (int64_t time = 0; time < times; ++time) {
      check(api_.rocblas_gemm_ex(handle_, rocblas_operation_none, rocblas_operation_none, n, m, k, &one,
                                 address_of(operands_.next_b()), input, n, address_of(operands_.a), input, k, &zero, c,
                                 rocblas_datatype_f32_r, n, c, rocblas_datatype_f32_r, n, rocblas_datatype_f32_r,
                                 rocblas_gemm_algo_standard, 0, 0),
            "rocBLAS", "multiply");
    }
  }

 private:
  // Another release's rocBLAS would bring its own HIP runtime, to which our stream and buffers mean nothing.
  [[nodiscard]] Strings candidates() const {
    const std::string& runtime = hip_.library.path();
    const auto release = parse_integer(split(version_in_library_name(runtime), '.').front());
    const auto majors = release == 7 ? std::vector{5} : release == 6 ? std::vector{4} : std::vector{3, 0};
    Strings found;
    for (const int major : majors) {
      const std::string file = formatted("librocblas.so.{}", major);
      found.insert(found.end(), {path_beside(runtime, file), file});
      for (const std::string& prefix : hip::rocm_prefixes()) found.push_back(formatted("{}/lib/{}", prefix, file));
    }
    return found;
  }

  // Its first product aborts the process on a card for which it was not built, as on many Radeons.
  void require_kernels_for(int device) const {
    const std::string arch = split(hip_.target_id(device), ':').front();
    const std::string& library = api_.library.path();
    const std::string folder = environment_variable("ROCBLAS_TENSILE_LIBPATH")
                                   .value_or(path_beside(real_path(library).value_or(library), "rocblas/library"));
    const std::string files = join(list_folder(folder), " ");
    if (contains(files, "gfx") && !contains(files, arch) && !contains(files, "generic"))
      throw Error(Failure::unsupported, formatted("rocBLAS has no kernels for {} in {}", arch, folder));
  }

  hip::Runtime hip_{Library(hip::rocm_library_candidates("amdhip64"))};
  roc_blas::Api api_{load("rocBLAS", candidates())};
  roc_blas::Handle handle_ = nullptr;
  Cleanup cleanup_;
  Operands operands_;
};

// With the parameters that it ships for this device.
class ClBlast final : public Implementation {
 public:
  explicit ClBlast(Executor& executor) : executor_(executor) {}

  [[nodiscard]] std::string name() const override { return "CLBlast"; }
  [[nodiscard]] std::optional<std::string> why_not(const Problem& problem) const override {
    if (problem.dtype == Number::fp32) return std::nullopt;
    return "CLBlast has no 16-bit product with fp32 sums";
  }
  [[nodiscard]] Value details() const override { return Value::Object{{"kernels", own_kernels}}; }

  void prepare(const Operands& operands, const Value& /*config*/) override {
    using namespace cl_blast;
    const auto& [m, n, k, dtype] = operands.problem;
    operands_ = operands;
    size_t bytes = 0;
    check(api_.CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, n, k, 0, k,
                                          0, n, 0, n, &queue().handle, &bytes),
          "CLBlast", "size its workspace");
    const Capabilities& capabilities = executor_.capabilities();
    require_at_most(static_cast<int64_t>(bytes), std::min(capabilities.max_buffer_bytes, capabilities.free_bytes / 3),
                    "bytes of workspace");
    executor_.wait();
    workspace_.reset();
    if (bytes > 0) workspace_ = executor_.allocate(static_cast<int64_t>(bytes), Memory::device);
    enqueue(1);  // compiles
    executor_.wait();
  }

  // It reports an event for the last of its kernels only, so marks stand around them all.
  void enqueue(int64_t times) override {
    using namespace cl_blast;
    const auto& [m, n, k, dtype] = operands_.problem;
    queue().mark();
    for (int64_t time = 0; time < times; ++time) {
      check(api_.CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, n, k, one,
                                            memory_of(operands_.a), 0, k, memory_of(operands_.b), 0, n, zero,
                                            memory_of(operands_.c), 0, n, &queue().handle, nullptr,
                                            workspace_ ? memory_of(workspace_.get()) : nullptr),
            "CLBlast", "multiply");
    }
    queue().mark();
  }

 private:
  static cl_mem memory_of(Buffer* buffer) { return static_cast<opencl::QueueBuffer*>(buffer)->handle; }
  [[nodiscard]] opencl::Queue& queue() const { return static_cast<opencl::QueueBuffer*>(operands_.c)->queue; }

  Executor& executor_;
  cl_blast::Api api_{load("CLBlast", {"libclblast.so.1"})};
  Cleanup forget_programs_{[this] { api_.CLBlastClearCache(); }};  // before their context goes
  std::unique_ptr<Buffer> workspace_;
  Operands operands_;
};

}  // namespace

std::unique_ptr<Implementation> cublas_lt(Executor& executor) { return std::make_unique<CublasLt>(executor); }
std::unique_ptr<Implementation> rocblas(Executor& /*executor*/) { return std::make_unique<RocBlas>(); }
std::unique_ptr<Implementation> clblast(Executor& executor) { return std::make_unique<ClBlast>(executor); }

}  // namespace rigfit::gemm
