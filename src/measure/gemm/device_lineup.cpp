#include "measure/gemm/device_kernel.hpp"

namespace rigfit::gemm {

// Of our kernels, the most special comes first.
Lineup device_lineup(const Target& target) {
  Lineup lineup;
  auto& ours = lineup.contenders;
  if (target.backend == Backend::vulkan) {
    ours.push_back(matrix_shader(target));
    ours.push_back(tiled_shader(target));
  } else if (target.executor.capabilities().runs_on_cpu) {
    ours.push_back(vector_kernel(target));
  } else {
    ours.push_back(rows_kernel(target));
    if (target.backend == Backend::cuda) ours.push_back(mma_kernel(target));
    ours.push_back(tiled_kernel(target));
  }
  if (target.backend == Backend::cuda) lineup.try_add("cuBLASLt", [&] { return cublas_lt(target.executor); });
  if (target.backend == Backend::hip) lineup.try_add("rocBLAS", rocblas);
  if (target.backend == Backend::opencl) lineup.try_add("CLBlast", [&] { return clblast(target.executor); });
  return lineup;
}

}  // namespace rigfit::gemm
