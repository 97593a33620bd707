#pragma once

#include "backends/rays.hpp"
#include "backends/vulkan/pipeline.hpp"

// The embedded shaders of kernels/glsl. Where the device or this build lacks one, Failure::unsupported says which.
namespace rigfit::vulkan {

// Their specialisation constants start with the block's three sides and its dynamic shared memory, in words.
Shader benchmark_shader(const Features& features, KernelId kernel);
Shader ray_shader(const Features& features, Primitive primitive);

struct MatrixShader {
  Shader shader;
  MatrixInstruction instruction;
};

// One for each type of accumulator, at the largest shape that the device offers.
std::vector<MatrixShader> matrix_shaders(const Queue& queue, Number input);

}  // namespace rigfit::vulkan
