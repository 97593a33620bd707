#pragma once

#include <cstdint>

#include "base/numbers.hpp"
#include "platform/library.hpp"

// The CPU libraries with a CBLAS interface, in its usual form of 32-bit sizes.
namespace rigfit::blas {

// C (m x n) = A (m x k) B (k x n), row-major and without padding. C is fp32.
struct Call {
  Number input;
  int64_t m;
  int64_t n;
  int64_t k;
  const void* a;
  const void* b;
  float* c;
};

// The library that `variable` names, or else the first of `usual`.
Library find_library(const std::string& variable, const Strings& usual);

class Cblas {
 public:
  // Each throws as Library does.
  static Cblas openblas(int threads);
  static Cblas mkl(int threads);

  [[nodiscard]] bool takes(Number input) const;
  void gemm(const Call& call) const;
  void gemv(const Call& call) const;  // for one row or one column of fp32

  std::string path;
  std::string version;
  std::string core;  // whose kernels it chose, where it tells
  int threads = 1;

 private:
  using Gemm = void(int order, int a_form, int b_form, int m, int n, int k, float alpha, const void* a, int a_stride,
                    const void* b, int b_stride, float beta, float* c, int c_stride);
  using Gemv = void(int order, int form, int rows, int columns, float alpha, const void* matrix, int stride,
                    const void* x, int x_step, float beta, float* y, int y_step);

  Cblas(const Library& library, const char* fp16_symbol, const char* bf16_symbol);
  [[nodiscard]] Gemm* gemm_for(Number input) const;

  Gemm* fp32_;
  Gemm* fp16_;
  Gemm* bf16_;
  Gemv* gemv_;
};

}  // namespace rigfit::blas
