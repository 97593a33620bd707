#include "backends/hip/source.hpp"

#include <cstring>

#include "base/json.hpp"

namespace rigfit {
namespace {

// From the code object's note of type NT_AMDGPU_METADATA, as LLVM's AMDGPUUsage describes it.
std::optional<std::vector<KernelParameter>> parameters_in(std::string_view image, const std::string& symbol) try {
  constexpr std::string_view type_and_name("\x20\0\0\0AMDGPU\0\0", 12);
  const size_t at = image.find(type_and_name);
  uint32_t bytes = 0;
  if (at == std::string_view::npos || at < sizeof bytes) return std::nullopt;
  std::memcpy(&bytes, &image[at - sizeof bytes], sizeof bytes);
  const Value metadata = parse_message_pack(image.substr(at + type_and_name.size(), bytes));
  for (const Value& kernel : metadata.at("amdhsa.kernels").items()) {
    if (kernel.at(".name").text() != symbol) continue;
    std::vector<KernelParameter> parameters;
    if (kernel.find(".args") == nullptr) return parameters;
    for (const Value& argument : kernel.at(".args").items()) {
      const std::string& kind = argument.at(".value_kind").text();
      if (!kind.starts_with("hidden_"))
        parameters.push_back({kind == "by_value" ? KernelParameter::Kind::value : KernelParameter::Kind::buffer,
                              argument.at(".size").integer()});
    }
    return parameters;
  }
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

gpu::CompiledSource compile_hip_source(const hiprtc::Compiler& compiler, const KernelSource& source,
                                       const std::string& device_target) {
  Strings options = source.options;
  for (const std::string& folder : source.include_folders) options.push_back("-I" + folder);
  // hiprtc supplies what this header declares, but not always a file of that name.
  KernelSource own = source;
  constexpr std::string_view header = "#include <hip/hip_runtime.h>";
  if (const size_t at = own.text.find(header); at != std::string::npos) own.text.erase(at, header.size());
  const Compilation result = compiler.try_compile(own.with_definitions(), options,
                                                  source.target.empty() ? device_target : source.target, source.entry);
  if (result.image.empty()) refuse_source(result.log);
  return {result.image, result.symbol, parameters_in(result.image, result.symbol)};
}

}  // namespace rigfit
