#include "host_kernels.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <utility>

#include "host_instructions.hpp"
#include "platform/arithmetic.hpp"

// These are CUDA's own names.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)
#define fma rigfit::fused_multiply_add
#define blockIdx standin::block_index
#define blockDim standin::block_size
#define threadIdx standin::thread_index
#define __syncthreads standin::wait_at_barrier
#define __uint_as_float std::bit_cast<float, unsigned>
#define __float_as_uint std::bit_cast<unsigned, float>
#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define DYNAMIC_SHARED_DECLARATION \
  const std::array<u32, 1> dynamic_shared {}
#define KEEP_PROGRAM_LOADABLE

// The matrix kernels of every architecture at once. The driver offers only those that the real image holds.
#define BETWEEN(first, end) 1
#define SINCE_CUDA(major, minor) 1
#define __CUDA_ARCH_FEAT_SM90_ALL
#define __CUDA_ARCH_FEAT_SM120_ALL
#define MMA(D, A, B, op, d, a, b) standin::matrix_step(op, 32, d, a, b)
#define SCALED_MMA MMA
#define DOUBLE_MMA(D, A, B, op, d, a, b) standin::double_step(op, d, a, b)
#define WGMMA(op, tail, d, a, descriptor) standin::warpgroup_step(op, threadIdx.x % 128, d, a, b, descriptor)
#define fence_shared_for_wgmma()
#define fence_registers_for_wgmma()
#define await_wgmma()
#define pin_register(r)
#define shared_address_of(pointer) 0
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)

// NOLINTBEGIN(bugprone-suspicious-include): the kernels are the code under test
// clang-format off
#include "portable/prelude.h"
#include "portable/access.cu"
#include "portable/count.cu"
#include "portable/matrix_nvidia.cu"
#include "portable/stream.cu"
#include "portable/tile_sum.cu"
#include "../examples/kernels/scale.cu"
#include "first_of_map.cu"
#define NAME fma_fp32
#define FMA_FP32
#include "portable/fma.cu"
#undef FMA_FP32
#include "forget_fma.h"
#define NAME fma_fp64
#define FMA_FP64
#include "portable/fma.cu"
#undef FMA_FP64
#include "forget_fma.h"
#define NAME fma_fp16
#define FMA_FP16
#define STEP(x, c) standin::packed_multiply_add(rigfit::Number::fp16, x, c)
#include "portable/fma.cu"
#undef FMA_FP16
#include "forget_fma.h"
#define NAME fma_bf16
#define FMA_BF16
#define STEP(x, c) standin::packed_multiply_add(rigfit::Number::bf16, x, c)
#include "portable/fma.cu"
#undef FMA_BF16
#include "forget_fma.h"
#define NAME fma_int8
#define FMA_INT8
#define STEP(x, c) standin::add_own_dot(x)
#include "portable/fma.cu"
#undef FMA_INT8
#include "forget_fma.h"
// clang-format on
// NOLINTEND(bugprone-suspicious-include)

namespace standin {
namespace {

template <class T>
T argument(uint64_t bytes) {
  T value;
  constexpr size_t size = sizeof value;  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  std::memcpy(&value, size > sizeof bytes ? std::bit_cast<const void*>(bytes) : &bytes, size);
  return value;
}

template <class... Parameters, size_t... Position>
void call(void (*kernel)(Parameters...), const uint64_t* arguments, std::index_sequence<Position...> /*positions*/) {
  kernel(argument<Parameters>(arguments[Position])...);
}

template <auto Kernel, class... Parameters>
HostKernel entry(const char* name, void (* /*signature*/)(Parameters...), int registers = 32) {
  return {name,
          // NOLINTNEXTLINE(bugprone-sizeof-expression): a parameter may be a pointer
          {{sizeof(Parameters), std::is_pointer_v<Parameters>}...},
          [](const uint64_t* arguments) { call(Kernel, arguments, std::index_sequence_for<Parameters...>{}); },
          registers};
}

}  // namespace

#define ENTRY(kernel, ...) entry<kernel>(#kernel, kernel __VA_OPT__(, ) __VA_ARGS__)
#define DENSE_AND_SPARSE(stem, k, twice_k) ENTRY(stem##k), ENTRY(stem##twice_k##_sparse)
#define BOTH_WAYS(types, k, twice_k) \
  DENSE_AND_SPARSE(mma_##types##_m16n8k, k, twice_k), DENSE_AND_SPARSE(wgmma_##types##_m64n128k, k, twice_k)

const HostKernel* find_host_kernel(const std::string& name) {
  if (name.starts_with("gemm_")) return find_gemm_kernel(name);
  // clang-format off
  static const std::vector<HostKernel> kernels = {
      entry<scale<1>>("_Z5scaleILi1EEvPKfPfi", scale<1>), entry<scale<4>>("_Z5scaleILi4EEvPKfPfi", scale<4>),
      ENTRY(first_of_map), ENTRY(count), ENTRY(fma_fp32), ENTRY(fma_fp64), ENTRY(fma_fp16), ENTRY(fma_bf16), ENTRY(fma_int8),
      ENTRY(stream_read), ENTRY(stream_write), ENTRY(stream_copy), ENTRY(stream_triad),
      ENTRY(chase), ENTRY(shared_chase), ENTRY(reread), ENTRY(gather), ENTRY(scatter), ENTRY(shared_read),
      ENTRY(tile_sum_0), ENTRY(tile_sum_32, 48), ENTRY(tile_sum_64, 80), ENTRY(tile_sum_112, 128),
      ENTRY(mma_fp16_fp32_m8n8k4), ENTRY(mma_fp16_fp32_m16n8k8), ENTRY(mma_fp16_fp16_m16n8k8),
      ENTRY(mma_int8_int32_m8n8k16), ENTRY(mma_int4_int32_m8n8k32),
      ENTRY(mma_fp64_fp64_m8n8k4), ENTRY(mma_fp64_fp64_m16n8k8),
      ENTRY(mma_fp8_fp32_m16n8k32_scaled), ENTRY(mma_fp4_fp32_m16n8k64_scaled),
      DENSE_AND_SPARSE(mma_fp16_fp16_m16n8k, 16, 32), DENSE_AND_SPARSE(mma_int4_int32_m16n8k, 64, 128),
      BOTH_WAYS(tf32_fp32, 8, 16), BOTH_WAYS(fp16_fp32, 16, 32), BOTH_WAYS(bf16_fp32, 16, 32),
      BOTH_WAYS(fp8_fp32, 32, 64), BOTH_WAYS(int8_int32, 32, 64)};
  // clang-format on
  for (const HostKernel& kernel : kernels) {
    if (kernel.name == name) return &kernel;
  }
  return nullptr;
}

}  // namespace standin
