#include "drivers/blas.hpp"

#include <array>

#include "platform/system.hpp"

namespace rigfit::blas {
namespace {

constexpr int row_major = 101;
constexpr int as_stored = 111;
constexpr int transposed = 112;

// The first word that starts with a digit.
std::string version_in(const std::string& banner) {
  for (const std::string& word : words(banner)) {
    if (is_digit(word.front())) return split(word, '-').front();
  }
  return banner;
}

}  // namespace

Library find_library(const std::string& variable, const Strings& usual) {
  const auto named = environment_variable(variable);
  return Library(named && !named->empty() ? Strings{*named} : usual);
}

Cblas::Cblas(const Library& library, const char* fp16_symbol, const char* bf16_symbol)
    : path(library.path()),
      fp32_(library.require<Gemm>("cblas_sgemm")),
      fp16_(library.find<Gemm>(fp16_symbol)),
      bf16_(library.find<Gemm>(bf16_symbol)),
      gemv_(library.require<Gemv>("cblas_sgemv")) {}

Cblas Cblas::openblas(int threads) {
  const Library library = find_library("RIGFIT_OPENBLAS", {"libopenblas.so.0"});
  Cblas found(library, "cblas_shgemm", "cblas_sbgemm");
  library.require<void(int)>("openblas_set_num_threads")(threads);
  found.threads = library.require<int()>("openblas_get_num_threads")();
  found.version = version_in(library.require<const char*()>("openblas_get_config")());
  found.core = library.require<const char*()>("openblas_get_corename")();
  if (environment_variable("OPENBLAS_CORETYPE")) found.core += " (OPENBLAS_CORETYPE is set)";
  return found;
}

Cblas Cblas::mkl(int threads) {
  const Library library = find_library("RIGFIT_MKL", {"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so"});
  Cblas found(library, "cblas_gemm_f16f16f32", "cblas_gemm_bf16bf16f32");
  library.require<void(int)>("MKL_Set_Num_Threads")(threads);
  found.threads = library.require<int()>("MKL_Get_Max_Threads")();
  std::array<char, 256> banner{};
  library.require<void(char*, int)>("MKL_Get_Version_String")(banner.data(), static_cast<int>(banner.size()) - 1);
  found.version = version_in(banner.data());
  return found;
}

Cblas::Gemm* Cblas::gemm_for(Number input) const {
  return input == Number::fp16 ? fp16_ : input == Number::bf16 ? bf16_ : fp32_;
}

bool Cblas::takes(Number input) const { return gemm_for(input) != nullptr; }

void Cblas::gemm(const Call& call) const {
  const auto n = static_cast<int>(call.n);
  const auto k = static_cast<int>(call.k);
  gemm_for(call.input)(row_major, as_stored, as_stored, static_cast<int>(call.m), n, k, 1, call.a, k, call.b, n, 0,
                       call.c, n);
}

void Cblas::gemv(const Call& call) const {
  const auto n = static_cast<int>(call.n);
  const auto k = static_cast<int>(call.k);
  if (n == 1) return gemv_(row_major, as_stored, static_cast<int>(call.m), k, 1, call.a, k, call.b, 1, 0, call.c, 1);
  gemv_(row_major, transposed, k, n, 1, call.b, n, call.a, 1, 0, call.c, 1);
}

}  // namespace rigfit::blas
