#pragma once

#include <cstddef>
#include <string>

#include "drivers/binding.hpp"
#include "drivers/compiler_output.hpp"

// AMD's run-time compiler. It works without a GPU.
namespace rigfit::hiprtc {

using Result = int;
using Program = struct OpaqueHipProgram*;

// X(member, symbol, parameters). A call that mirrors NVRTC's goes by that name, so that one function drives both.
#define RIGFIT_HIPRTC_FUNCTIONS(X)                                                                                  \
  X(nvrtcCreateProgram, hiprtcCreateProgram, (Program*, const char*, const char*, int, const char**, const char**)) \
  X(nvrtcDestroyProgram, hiprtcDestroyProgram, (Program*))                                                          \
  X(nvrtcAddNameExpression, hiprtcAddNameExpression, (Program, const char*))                                        \
  X(nvrtcGetLoweredName, hiprtcGetLoweredName, (Program, const char*, const char**))                                \
  X(nvrtcCompileProgram, hiprtcCompileProgram, (Program, int, const char**))                                        \
  X(nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (Program, size_t*))                                            \
  X(nvrtcGetProgramLog, hiprtcGetProgramLog, (Program, char*))                                                      \
  X(hiprtcGetCodeSize, hiprtcGetCodeSize, (Program, size_t*))                                                       \
  X(hiprtcGetCode, hiprtcGetCode, (Program, char*))

struct Compiler {
  using Handle = Program;

  explicit Compiler(Library loaded) : library(std::move(loaded)) {}

  // The one beside the HIP runtime at `runtime_path` if there is one, else the newest. RIGFIT_HIPRTC names another.
  static Compiler find(const std::string& runtime_path);

  // A code object for a target such as "gfx942:xnack-". Throws Failure::unsupported with the compiler's log.
  [[nodiscard]] std::string compile(const std::string& source, Strings options, const std::string& target) const;
  [[nodiscard]] Compilation try_compile(const std::string& source, Strings options, const std::string& target,
                                        const std::string& entry) const;

  Library library;
  RIGFIT_HIPRTC_FUNCTIONS(RIGFIT_BIND_AS)
};

}  // namespace rigfit::hiprtc
