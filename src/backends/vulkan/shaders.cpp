#include "backends/vulkan/shaders.hpp"

#include <algorithm>

#include "backends/resources.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "drivers/vulkan_matrix.hpp"

namespace rigfit::vulkan {
namespace {

constexpr uint32_t scalar_bytes = 16;

void require(bool offered, const std::string& feature) {
  if (!offered) throw Error(Failure::unsupported, "the device's Vulkan driver offers no " + feature);
}

Shader embedded(const std::string& name, uint32_t buffers) {
  for (const Resource& file : embedded_sources()) {
    if (file.name == name + ".spv")
      return {.spirv = file.bytes, .buffers = buffers, .push_bytes = scalar_bytes, .constants = {1, 1, 1, 0}};
  }
  throw Error(
      Failure::unsupported,
      formatted(
          "the device can run {}, but the glslang of this build was too old to compile it; build with conda-forge's",
          name));
}

struct MatrixTypes {
  Number input;
  Number accumulate;
  matrix::Component operands;
  matrix::Component sums;
  bool Features::*feature;
};

constexpr std::array<MatrixTypes, 6> matrix_types = {{
    {Number::fp16, Number::fp32, matrix::fp16, matrix::fp32, &Features::fp16},
    {Number::fp16, Number::fp16, matrix::fp16, matrix::fp16, &Features::fp16},
    {Number::bf16, Number::fp32, matrix::bf16, matrix::fp32, &Features::bf16_matrices},
    {Number::fp8, Number::fp32, matrix::fp8, matrix::fp32, &Features::fp8_matrices},
    {Number::fp8, Number::fp16, matrix::fp8, matrix::fp16, &Features::fp8_matrices},
    {Number::int8, Number::int32, matrix::int8, matrix::int32, &Features::int8},
}};

std::vector<matrix::Product> products_from_largest(const Queue& queue) {
  std::vector<matrix::Product> products = matrix::products(queue.vk, queue.physical);
  std::stable_sort(products.begin(), products.end(),
                   [](const auto& a, const auto& b) { return a.m * a.n * a.k > b.m * b.n * b.k; });
  return products;
}

int64_t subgroup_size(const Queue& queue) {
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  queue.vk.vkGetPhysicalDeviceProperties2(queue.physical, &properties);
  return subgroups.subgroupSize;
}

}  // namespace

Shader benchmark_shader(const Features& features, KernelId kernel) {
  if (kernel == KernelId::fma_bf16)
    throw Error(Failure::unsupported, "Vulkan has no bf16 FMA: only conversions, dot products and matrices");
  if (kernel == KernelId::fma_fp64) require(features.fp64, "fp64 arithmetic (shaderFloat64)");
  if (kernel == KernelId::fma_fp16) require(features.fp16, "fp16 arithmetic (Vulkan 1.2's shaderFloat16)");
  if (kernel == KernelId::fma_int8)
    require(features.dot_products, "int8 dot products (Vulkan 1.3's shaderIntegerDotProduct)");
  return embedded(name_of(kernel), info_of(kernel).buffers);
}

Shader ray_shader(const Features& features, Primitive primitive) {
  require(features.ray_queries, "ray queries (VK_KHR_ray_query)");
  Shader shader = embedded("trace_" + name_of(primitive), 3);
  shader.has_scene = true;
  return shader;
}

std::vector<MatrixShader> matrix_shaders(const Queue& queue, Number input) {
  require(queue.features.matrices, formatted("cooperative matrices ({})", matrix::extension));
  const std::vector<matrix::Product> products = products_from_largest(queue);
  const bool emulated = queue.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  std::vector<MatrixShader> found;
  for (const MatrixTypes& types : matrix_types) {
    if (types.input != input || !(queue.features.*types.feature)) continue;
    const auto best = std::find_if(products.begin(), products.end(), [&](const matrix::Product& product) {
      return product.a == types.operands && product.b == types.operands && product.c == types.sums &&
             product.result == types.sums && product.saturates == VK_FALSE && product.scope == matrix::subgroup_scope;
    });
    if (best == products.end()) continue;
    Shader shader = embedded(formatted("coopmat_{}_{}", name_of(input), name_of(types.accumulate)), 3);
    shader.constants.insert(shader.constants.end(), {best->m, best->n, best->k, emulated ? VK_TRUE : VK_FALSE});
    shader.needs_full_subgroups = true;
    found.push_back({shader, MatrixInstruction{"coopmat", input, types.accumulate, best->m, best->n, best->k, false,
                                               subgroup_size(queue)}});
  }
  require(!found.empty(), "cooperative matrices of " + name_of(input));
  return found;
}

}  // namespace rigfit::vulkan
