#include "backends/vulkan/kernel.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <spirv/unified1/spirv.hpp>

#include "backends/vulkan/buffer.hpp"
#include "backends/vulkan/spirv.hpp"
#include "base/format.hpp"

namespace rigfit::vulkan {
namespace {

[[noreturn]] void refuse(const std::string& cause) { throw Error(Failure::bad_input, cause); }

bool is_spirv(const KernelSource& source) {
  const auto magic = std::bit_cast<std::array<char, 4>>(spv::MagicNumber);
  return source.text.starts_with(std::string_view(magic.data(), magic.size()));
}

// By constant_id, with room for the block's sides. SPIR-V takes its definitions this way, as ID=INTEGER.
std::vector<uint32_t> constants_of(const KernelSource& source) {
  std::vector<uint32_t> constants(3);
  if (!is_spirv(source)) return constants;
  for (const std::string& definition : source.definitions) {
    const Strings sides = split(definition, '=');
    const auto id = parse_integer(sides.front());
    const auto value = parse_integer(sides.back());
    if (sides.size() != 2 || !id || !value || *id < 3 || *id > 255)
      refuse(formatted("SPIR-V takes definitions as ID=INTEGER, with ids from 3 to 255, not '{}'", definition));
    constants.resize(std::max<size_t>(constants.size(), *id + 1));
    constants[*id] = static_cast<uint32_t>(*value);
  }
  return constants;
}

// Pipelines and descriptor sets are kept for the kernel's life, as an application would keep them. So binding again
// costs next to nothing, and spoils no launch that is queued or captured.
class ShaderKernel final : public Kernel {
 public:
  ShaderKernel(Queue& queue, Shader shader, int64_t usual_group_size, VkAccelerationStructureKHR scene)
      : queue_(queue), shader_(std::move(shader)), scene_(scene), takes_shared_memory_(true) {
    for (uint32_t offset = 0; offset < shader_.push_bytes; offset += 4) push_offsets_.push_back(offset);
    group_size = usual_group_size;
    variant_for({usual_group_size, 1, 1}, 0);
  }

  ShaderKernel(Queue& queue, const KernelSource& source)
      : queue_(queue),
        spirv_(is_spirv(source) ? source.text
                                : compile_glsl(source, VK_API_VERSION_MINOR(std::min(queue.properties.apiVersion,
                                                                                     queue.vk.loader_version)))) {
    const ShaderInterface declared = interface_of(spirv_);
    if (declared.has_other_resources) refuse("a shader may use only storage buffers in set 0, and push constants");
    shader_ = {.spirv = spirv_,
               .buffers = declared.buffers,
               .constants = constants_of(source),
               .needs_full_subgroups = contains(spirv_, "SPV_KHR_cooperative_matrix")};
    declared_block_ = declared.block;
    shared_bytes = declared.shared_bytes;
    takes_buffers_first = true;
    parameters.emplace(declared.buffers, KernelParameter{KernelParameter::Kind::buffer});
    for (const auto& [offset, parameter] : declared.push_constants) {
      parameters->push_back(parameter);
      push_offsets_.push_back(static_cast<size_t>(offset));
      const int64_t end = (offset + parameter.bytes.value_or(0) + 3) / 4 * 4;
      shader_.push_bytes = std::max(shader_.push_bytes, static_cast<uint32_t>(end));
    }
  }

  void bind(const Dispatch& dispatch) override {
    require_fitting(dispatch);
    std::vector<VkDescriptorBufferInfo> buffers;
    std::vector<BufferPart> parts;
    pushed_.clear();
    size_t values = 0;
    for (const KernelArgument& argument : dispatch.arguments) {
      if (argument.buffer != nullptr) {
        const auto& buffer = static_cast<const QueueBuffer&>(*argument.buffer);
        require_at_most(argument.bytes, queue_.properties.limits.maxStorageBufferRange, "bytes in a buffer");
        buffers.push_back({buffer.handle(), static_cast<VkDeviceSize>(argument.offset),
                           argument.bytes > 0 ? argument.bytes : VK_WHOLE_SIZE});
        parts.emplace_back(buffer.serial(), argument.offset, argument.bytes);
        continue;
      }
      if (values == push_offsets_.size()) refuse(formatted("the shader takes only {} push constants", values));
      const size_t offset = push_offsets_[values++];
      pushed_.resize(std::max(pushed_.size(), offset + argument.value.size()));
      std::copy(argument.value.begin(), argument.value.end(), pushed_.data() + offset);
    }
    if (buffers.size() != shader_.buffers)
      refuse(formatted("the shader takes {} buffers, not {}", shader_.buffers, buffers.size()));
    Variant& variant = variant_for(dispatch.block, dispatch.shared_bytes);
    pipeline_ = &variant.pipeline;
    set_ = variant.sets.try_emplace(parts, queue_, variant.pipeline, buffers, scene_).first->second.handle();
    grid_ = dispatch.grid;
  }

  void launch() override { pipeline_->dispatch(set_, pushed_, grid_); }

 private:
  using BufferPart = std::tuple<uint64_t, int64_t, int64_t>;  // serial, offset and bytes

  // A block's shape and shared memory are fixed when a pipeline is compiled.
  struct Variant {
    Variant(Queue& queue, const Shader& shader) : pipeline(queue, shader) {}

    Pipeline pipeline;
    std::map<std::vector<BufferPart>, DescriptorSet> sets;
  };

  void require_fitting(const Dispatch& dispatch) const {
    refuse_cuda_features(dispatch);
    if (dispatch.shared_bytes > 0 && !takes_shared_memory_) refuse("a shader declares its own shared memory");
    if (const auto own = declared_block_; own && *own != dispatch.block) {
      refuse(formatted("the shader's local size is {}x{}x{}, but the block is {}x{}x{}", (*own)[0], (*own)[1],
                       (*own)[2], dispatch.block[0], dispatch.block[1], dispatch.block[2]));
    }
    const VkPhysicalDeviceLimits& limits = queue_.properties.limits;
    for (size_t axis = 0; axis < 3; ++axis)
      require_at_most(dispatch.grid[axis], limits.maxComputeWorkGroupCount[axis], "blocks along that side of a grid");
  }

  Variant& variant_for(const Extent& block, int64_t dynamic_bytes) {
    const std::pair shape(block, dynamic_bytes);
    if (const auto known = variants_.find(shape); known != variants_.end()) return known->second;
    require_block(queue_, block, shared_bytes.value_or(0) + dynamic_bytes);
    Shader shader = shader_;
    for (size_t axis = 0; axis < block.size(); ++axis) shader.constants[axis] = static_cast<uint32_t>(block[axis]);
    if (takes_shared_memory_) shader.constants[block.size()] = static_cast<uint32_t>((dynamic_bytes + 3) / 4);
    return variants_.try_emplace(shape, queue_, shader).first->second;
  }

  Queue& queue_;
  std::string spirv_;  // unless it is embedded
  Shader shader_;
  VkAccelerationStructureKHR scene_ = VK_NULL_HANDLE;
  bool takes_shared_memory_ = false;  // in words, as the constant after the block's sides
  std::optional<Extent> declared_block_;
  std::vector<size_t> push_offsets_;
  std::map<std::pair<Extent, int64_t>, Variant> variants_;

  // As last bound.
  Pipeline* pipeline_ = nullptr;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  std::vector<std::byte> pushed_;
  Extent grid_{};
};

}  // namespace

std::unique_ptr<Kernel> built_in_kernel(Queue& queue, const Shader& shader, int64_t group_size,
                                        VkAccelerationStructureKHR scene) {
  return std::make_unique<ShaderKernel>(queue, shader, group_size, scene);
}

std::unique_ptr<Kernel> compile_source_kernel(Queue& queue, const KernelSource& source) {
  return std::make_unique<ShaderKernel>(queue, source);
}

}  // namespace rigfit::vulkan
