// Enough of cuBLASLt and rocBLAS for one column-major product. The stand-in driver's addresses are host addresses.

#include "drivers/gpu_blas.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <functional>

#include "base/numbers.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

using namespace rigfit;
using namespace cublaslt;

namespace {

constexpr int invalid_value = 7;

struct Matrix {
  const void* data;
  Number type;
  int64_t pitch;

  [[nodiscard]] double at(int64_t row, int64_t column) const {
    const int64_t index = row + column * pitch;
    if (type == Number::fp32) return static_cast<const float*>(data)[index];
    return decode_number(type, static_cast<const uint16_t*>(data)[index]);
  }
};

// On the stream of the stand-in driver that is loaded under this name, which may be capturing.
void enqueue(const char* driver, gpu::Stream stream, const std::function<void()>& work) {
  using Enqueue = void (*)(gpu::Stream, const std::function<void()>&);
  reinterpret_cast<Enqueue>(dlsym(dlopen(driver, RTLD_NOW | RTLD_NOLOAD), "standin_enqueue"))(stream, work);
}

int multiply(const char* driver, gpu::Stream stream, int64_t m, int64_t n, int64_t k, const void* alpha, Matrix a,
             Matrix b, const void* beta, void* d, int64_t pitch) {
  if (a.type != b.type || a.pitch < m || b.pitch < k || pitch < m) return invalid_value;
  if (*static_cast<const float*>(beta) != 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  enqueue(driver, stream, [=, scale = *static_cast<const float*>(alpha)] {
    for (int64_t at = 0; at < m * n; ++at) {
      float sum = 0;
      for (int64_t i = 0; i < k; ++i) sum += static_cast<float>(a.at(at % m, i) * b.at(i, at / m));
      static_cast<float*>(d)[at % m + at / m * pitch] = scale * sum;
    }
  });
  return 0;
}

enum Field { type, rows, columns, pitch };

Matrix matrix_of(const void* data, const Layout* layout) {
  const uint64_t code = layout->data[type];
  return {data,
          code == CUDA_R_32F   ? Number::fp32
          : code == CUDA_R_16F ? Number::fp16
                               : Number::bf16,
          static_cast<int64_t>(layout->data[pitch])};
}

Number rocblas_type(int code) {
  return code == roc_blas::rocblas_datatype_f32_r   ? Number::fp32
         : code == roc_blas::rocblas_datatype_f16_r ? Number::fp16
                                                    : Number::bf16;
}

template <class T>
int destroy(T* object) {
  delete object;
  return 0;
}

gpu::Stream rocblas_stream = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the vendors' names
extern "C" {

size_t cublasLtGetVersion() { return 120901; }
int cublasLtCreate(Handle* /*handle*/) { return 0; }
int cublasLtDestroy(Handle /*handle*/) { return 0; }
int cublasLtMatmulDescDestroy(Operation* operation) { return destroy(operation); }
int cublasLtMatrixLayoutDestroy(Layout* layout) { return destroy(layout); }
int cublasLtMatmulPreferenceDestroy(Preference* preference) { return destroy(preference); }

// Any other type of computation may round the operands.
int cublasLtMatmulDescCreate(Operation** operation, int compute, int scale) {
  if (compute != CUBLAS_COMPUTE_32F || scale != CUDA_R_32F) return CUBLAS_STATUS_NOT_SUPPORTED;
  *operation = new Operation{};
  return 0;
}

int cublasLtMatrixLayoutCreate(Layout** layout, int code, uint64_t height, uint64_t width, int64_t leading) {
  *layout = new Layout{{static_cast<uint64_t>(code), height, width, static_cast<uint64_t>(leading)}};
  return 0;
}

int cublasLtMatmulPreferenceCreate(Preference** preference) {
  *preference = new Preference{};
  return 0;
}

int cublasLtMatmulPreferenceSetAttribute(Preference* preference, int attribute, const void* value, size_t bytes) {
  if (attribute != CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES || bytes != sizeof(uint64_t)) return invalid_value;
  preference->data[0] = *static_cast<const uint64_t*>(value);
  return 0;
}

// Two algorithms, which need all the workspace that is on offer.
int cublasLtMatmulAlgoGetHeuristic(Handle /*handle*/, Operation* /*operation*/, Layout* a, Layout* b, Layout* c,
                                   Layout* d, Preference* preference, int wanted, Suggestion* found, int* count) {
  if (a->data[columns] != b->data[rows] || a->data[rows] != d->data[rows] || b->data[columns] != d->data[columns] ||
      c->data != d->data || d->data[type] != CUDA_R_32F)
    return invalid_value;
  *count = std::min(wanted, 2);
  std::fill_n(found, *count, Suggestion{{{1, preference->data[0]}}, preference->data[0]});
  return 0;
}

int cublasLtMatmul(Handle /*handle*/, Operation* /*operation*/, const void* alpha, const void* a, Layout* of_a,
                   const void* b, Layout* of_b, const void* beta, const void* /*c*/, Layout* /*of_c*/, void* d,
                   Layout* of_d, const Algorithm* algorithm, void* workspace, size_t bytes, gpu::Stream stream) {
  if (algorithm->data[0] != 1 || workspace == nullptr || bytes < algorithm->data[1] || stream == nullptr)
    return invalid_value;
  const auto size = [](const Layout* layout, Field field) { return static_cast<int64_t>(layout->data[field]); };
  return multiply("libcuda.so.1", stream, size(of_d, rows), size(of_d, columns), size(of_a, columns), alpha,
                  matrix_of(a, of_a), matrix_of(b, of_b), beta, d, size(of_d, pitch));
}

int rocblas_create_handle(roc_blas::Handle* /*handle*/) { return 0; }
int rocblas_destroy_handle(roc_blas::Handle /*handle*/) { return 0; }
int rocblas_get_version_string(char* /*text*/, size_t /*bytes*/) { return invalid_value; }

int rocblas_set_stream(roc_blas::Handle /*handle*/, gpu::Stream stream) {
  rocblas_stream = stream;
  return 0;
}

int rocblas_gemm_ex(roc_blas::Handle /*handle*/, int turn_a, int turn_b, int m, int n, int k, const void* alpha,
                    const void* a, int a_type, int lda, const void* b, int b_type, int ldb, const void* beta,
                    const void* /*c*/, int c_type, int /*ldc*/, void* d, int d_type, int ldd, int compute,
                    int /*algorithm*/, int32_t /*solution*/, uint32_t /*flags*/) {
  // Where a test gives it a folder of kernels, it needs those of the stand-in card.
  if (const auto folder = environment_variable("ROCBLAS_TENSILE_LIBPATH");
      folder && !path_exists(*folder + "/TensileLibrary_lazy_gfx942.dat"))
    std::abort();
  if (turn_a != roc_blas::rocblas_operation_none || turn_b != turn_a || c_type != roc_blas::rocblas_datatype_f32_r ||
      d_type != c_type || compute != c_type || rocblas_stream == nullptr)
    return invalid_value;
  return multiply("libamdhip64.so.6", rocblas_stream, m, n, k, alpha, {a, rocblas_type(a_type), lda},
                  {b, rocblas_type(b_type), ldb}, beta, d, ldd);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
