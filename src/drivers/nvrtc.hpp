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
#define RIGFIT_NVRTC_FUNCTIONS(X)                                                      \
  X(read_version, nvrtcVersion, (int*, int*))                                          \
  X(architecture_count, nvrtcGetNumSupportedArchs, (int*))                             \
  X(read_architectures, nvrtcGetSupportedArchs, (int*))                                \
  X(create_program, nvrtcCreateProgram,                                                \
    (Program*, const char*, const char*, int, const char* const*, const char* const*)) \
  X(destroy_program, nvrtcDestroyProgram, (Program*))                                  \
  X(add_name, nvrtcAddNameExpression, (Program, const char*))                          \
  X(lowered_name, nvrtcGetLoweredName, (Program, const char*, const char**))           \
  X(compile_program, nvrtcCompileProgram, (Program, int, const char* const*))          \
  X(log_size, nvrtcGetProgramLogSize, (Program, size_t*))                              \
  X(read_log, nvrtcGetProgramLog, (Program, char*))                                    \
  X(ptx_size, nvrtcGetPTXSize, (Program, size_t*))                                     \
  X(read_ptx, nvrtcGetPTX, (Program, char*))                                           \
  X(cubin_size, nvrtcGetCUBINSize, (Program, size_t*))                                 \
  X(read_cubin, nvrtcGetCUBIN, (Program, char*))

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
