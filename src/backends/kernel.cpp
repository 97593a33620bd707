#include "backends/kernel.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace rigfit {

// Rather than as options, which would also rewrite the compiler's own headers.
std::string KernelSource::with_definitions() const {
  std::string lines;
  for (const std::string& definition : definitions) {
    const size_t equals = std::min(definition.find('='), definition.size());
    lines += formatted("#define {} {}\n", definition.substr(0, equals),
                       equals < definition.size() ? definition.substr(equals + 1) : "1");
  }
  return formatted("{}#line 1 \"{}\"\n{}\n", lines, join(split(join(split(file, '\\'), "/"), '"'), "'"), text);
}

void require_at_most(int64_t wanted, int64_t limit, const char* what) {
  if (wanted > limit)
    throw Error(Failure::unsupported, formatted("the device allows {} {}, not {}", limit, what, wanted));
}

// In the words of NVIDIA's assembler and of LLVM's AMD back end, which their OpenCL drivers share.
void refuse_source(const std::string& log) {
  if (contains(log, "uses too much shared data") || (contains(log, "local memory (") && contains(log, "exceeds limit")))
    throw Error(Failure::unsupported, log);
  throw CompileError(log);
}

void refuse_cuda_features(const Dispatch& dispatch) {
  const auto is_map = [](const KernelArgument& argument) { return argument.tensor_map.has_value(); };
  if (dispatch.cluster || std::any_of(dispatch.arguments.begin(), dispatch.arguments.end(), is_map))
    throw Error(Failure::bad_input, "only CUDA has clusters and tensor maps");
}

}  // namespace rigfit
