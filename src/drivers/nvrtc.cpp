#include "drivers/nvrtc.hpp"

#include "base/format.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"

namespace rigfit::nvrtc {
namespace {

void check(Result result, const char* action) {
  if (result != 0) throw Error(Failure::machine, formatted("NVRTC failed to {}: error {}", action, result));
}

// NVRTC opens this library by bare name, which fails outside the loader's path unless it is loaded already.
void preload_builtins(const Compiler& compiler) {
  const std::string path = native_library_name(
      formatted("{}/libnvrtc-builtins.so.{}", parent_of(compiler.library.path()), compiler.version()));
  if (is_absolute(path) && path_exists(path)) static_cast<void>(Library({path}));
}

}  // namespace

std::string Compiler::version() const {
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor), "tell its version");
  return formatted("{}.{}", major, minor);
}

std::vector<int> Compiler::architectures() const {
  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count), "count its architectures");
  std::vector<int> numbers(static_cast<size_t>(count));
  check(nvrtcGetSupportedArchs(numbers.data()), "list its architectures");
  return numbers;
}

Compilation Compiler::try_compile(const std::string& source, Strings options, const std::string& target,
                                  const std::string& entry, const HeaderTexts& headers) const {
  preload_builtins(*this);
  options.push_back("--gpu-architecture=" + target);
  return run_compiler(*this, source, options, entry, headers, [&](Program program, Compilation& result) {
    result.ptx = compiler_output(program, nvrtcGetPTXSize, nvrtcGetPTX);
    result.image =
        target.starts_with("compute_") ? result.ptx : compiler_output(program, nvrtcGetCUBINSize, nvrtcGetCUBIN);
  });
}

std::string Compiler::compile(const std::string& source, Strings options, const std::string& target) const {
  Compilation result = try_compile(source, std::move(options), target, "");
  if (!result.image.empty()) return std::move(result.image);
  throw Error(Failure::unsupported, formatted("NVRTC {} cannot compile for {}: {}", version(), target, result.log));
}

}  // namespace rigfit::nvrtc
