#pragma once

#include "backends/kernel.hpp"

namespace rigfit::vulkan {

// What a compute shader expects of its caller.
struct ShaderInterface {
  struct PushConstant {
    int64_t offset = 0;
    KernelParameter parameter;
  };

  uint32_t buffers = 0;              // one more than its highest binding
  bool has_other_resources = false;  // than storage buffers in set 0
  std::vector<PushConstant> push_constants;
  std::optional<Extent> block;  // unless specialisation constants give it
  int64_t shared_bytes = 0;     // of the variables whose size is fixed
};

ShaderInterface interface_of(std::string_view spirv);

// Runs glslang, from PATH or RIGFIT_GLSLANG. Throws CompileError, or Failure::absent without it.
std::string compile_glsl(const KernelSource& source, uint32_t vulkan_minor);

}  // namespace rigfit::vulkan
