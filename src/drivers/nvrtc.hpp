#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "drivers/binding.hpp"
#include "drivers/compiler_output.hpp"

// NVIDIA's run-time compiler. It belongs to the toolkit, not the driver, and works without a GPU.
namespace rigfit::nvrtc {

using Result = int;
using Program = struct OpaqueProgram*;

// All from CUDA 11.2.
#define RIGFIT_NVRTC_FUNCTIONS(X)                                                                          \
  X(nvrtcVersion, (int*, int*))                                                                            \
  X(nvrtcGetNumSupportedArchs, (int*))                                                                     \
  X(nvrtcGetSupportedArchs, (int*))                                                                        \
  X(nvrtcCreateProgram, (Program*, const char*, const char*, int, const char* const*, const char* const*)) \
  X(nvrtcDestroyProgram, (Program*))                                                                       \
  X(nvrtcAddNameExpression, (Program, const char*))                                                        \
  X(nvrtcGetLoweredName, (Program, const char*, const char**))                                             \
  X(nvrtcCompileProgram, (Program, int, const char* const*))                                               \
  X(nvrtcGetProgramLogSize, (Program, size_t*))                                                            \
  X(nvrtcGetProgramLog, (Program, char*))                                                                  \
  X(nvrtcGetPTXSize, (Program, size_t*))                                                                   \
  X(nvrtcGetPTX, (Program, char*))                                                                         \
  X(nvrtcGetCUBINSize, (Program, size_t*))                                                                 \
  X(nvrtcGetCUBIN, (Program, char*))

struct Compiler {
  using Handle = Program;

  explicit Compiler(Library loaded) : library(std::move(loaded)) {}

  [[nodiscard]] std::string version() const;
  [[nodiscard]] std::vector<int> architectures() const;

  // A cubin for "sm_90", or PTX for "compute_90". Throws Failure::unsupported with the compiler's log.
  [[nodiscard]] std::string compile(const std::string& source, Strings options, const std::string& target) const;
  [[nodiscard]] Compilation try_compile(const std::string& source, Strings options, const std::string& target,
                                        const std::string& entry, const HeaderTexts& headers = {}) const;

  Library library;
  RIGFIT_NVRTC_FUNCTIONS(RIGFIT_BIND_REQUIRED)
};

}  // namespace rigfit::nvrtc
