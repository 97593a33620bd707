#include "drivers/hiprtc.hpp"

#include "base/format.hpp"
#include "drivers/hip.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace rigfit::hiprtc {
namespace {

// hiprtc opens this library by bare name, and crashes without it, as when a sanitizer in the process hides its run
// path.
void preload_code_manager(const Compiler& compiler) {
  for (const char* name : {"libamd_comgr.so.3", "libamd_comgr.so.2"}) {
    const std::string path = path_beside(compiler.library.path(), name);
    if (is_absolute(path) && path_exists(path)) static_cast<void>(Library({path}));
  }
}

}  // namespace

Compiler Compiler::find(const std::string& runtime_path) {
  Strings candidates = hip::rocm_library_candidates("hiprtc");
  if (const size_t name = runtime_path.rfind("amdhip64"); name != std::string::npos) {
    candidates.insert(candidates.begin(), std::string(runtime_path).replace(name, 8, "hiprtc"));
    candidates.push_back(runtime_path);  // early HIP 5 has the compiler inside the runtime
  }
  if (const auto named = environment_variable("RIGFIT_HIPRTC"); named && !named->empty()) candidates = {*named};
  try {
    return Compiler(Library(candidates));
  } catch (const Error& error) {
    throw Error(Failure::unsupported, formatted("HIP needs hiprtc to compile kernels: {}", error.what()));
  }
}

Compilation Compiler::try_compile(const std::string& source, Strings options, const std::string& target,
                                  const std::string& entry) const {
  preload_code_manager(*this);
  options.push_back("--offload-arch=" + target);
  return run_compiler(*this, source, options, entry, {}, [&](Program program, Compilation& result) {
    result.image = compiler_output(program, hiprtcGetCodeSize, hiprtcGetCode);
  });
}

std::string Compiler::compile(const std::string& source, Strings options, const std::string& target) const {
  Compilation result = try_compile(source, std::move(options), target, "");
  if (!result.image.empty()) return std::move(result.image);
  throw Error(Failure::unsupported, formatted("hiprtc cannot compile for {}: {}", target, result.log));
}

}  // namespace rigfit::hiprtc
