// Holds our declarations against the Video Codec SDK's headers and a recent vulkan_core.h.

#ifdef RIGFIT_HAS_VIDEO_HEADERS
#include <cuda.h>
#include <ffnvcodec/dynlink_cuviddec.h>
#include <ffnvcodec/nvEncodeAPI.h>
#include <vulkan/vulkan_core.h>
#endif

#include <bit>

#include "drivers/extra_attributes.hpp"
#include "drivers/nvidia_video.hpp"
#include "drivers/signatures.hpp"
#include "drivers/vulkan_matrix.hpp"
#include "drivers/vulkan_video.hpp"
#include "support/support.hpp"

#ifdef RIGFIT_HAS_VIDEO_HEADERS

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EXPECT_SAME_FIELD(Ours, ours, Theirs, theirs)                   \
  EXPECT_EQ(offsetof(Ours, ours), offsetof(Theirs, theirs)) << #theirs; \
  EXPECT_EQ(sizeof(Ours::ours), sizeof(Theirs::theirs)) << #theirs
#define EXPECT_SAME_ENTRY(name)                                          \
  EXPECT_SAME_FIELD(Functions, name, NV_ENCODE_API_FUNCTION_LIST, name); \
  EXPECT_EQ(test::shape<decltype(Functions::name)>(), test::shape<decltype(NV_ENCODE_API_FUNCTION_LIST::name)>())
// NOLINTEND(bugprone-macro-parentheses)

TEST(VideoDeclarations, ConstantsHaveTheHeadersValues) {
  RIGFIT_CUDA_TEXTURE_CONSTANTS(EXPECT_SAME_CONSTANT)
  RIGFIT_NVENC_CONSTANTS(EXPECT_SAME_CONSTANT)
  RIGFIT_NVDEC_CONSTANTS(EXPECT_SAME_CONSTANT)
}

namespace rigfit::nvenc {

TEST(VideoDeclarations, NvencMatchesTheHeader) {
  RIGFIT_NVENC_FUNCTIONS(EXPECT_SAME_SIGNATURE)
  EXPECT_TRUE(std::bit_cast<Guid>(NV_ENC_CODEC_H264_GUID) == h264);
  EXPECT_TRUE(std::bit_cast<Guid>(NV_ENC_CODEC_HEVC_GUID) == hevc);
  EXPECT_TRUE(std::bit_cast<Guid>(NV_ENC_CODEC_AV1_GUID) == av1);
  const uint32_t api = api_version(newest_known_version);
  EXPECT_EQ(api, NVENCAPI_VERSION);
  EXPECT_EQ(struct_version(api, Functions::revision), NV_ENCODE_API_FUNCTION_LIST_VER);
  EXPECT_EQ(struct_version(api, SessionRequest::revision), NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS_VER);
  EXPECT_EQ(struct_version(api, Question::revision), NV_ENC_CAPS_PARAM_VER);
  EXPECT_SAME_FIELD(SessionRequest, device, NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS, device);
  EXPECT_SAME_FIELD(SessionRequest, api_version, NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS, apiVersion);
  EXPECT_SAME_FIELD(Question, capability, NV_ENC_CAPS_PARAM, capsToQuery);
  EXPECT_SAME_ENTRY(nvEncGetEncodeGUIDs);
  EXPECT_SAME_ENTRY(nvEncGetEncodeCaps);
  EXPECT_SAME_ENTRY(nvEncDestroyEncoder);
  EXPECT_SAME_ENTRY(nvEncOpenEncodeSessionEx);
}

}  // namespace rigfit::nvenc

namespace rigfit::nvdec {

TEST(VideoDeclarations, NvdecMatchesTheHeader) {
  EXPECT_EQ(test::shape<decltype(Api::cuvidGetDecoderCaps)>(), test::shape<tcuvidGetDecoderCaps*>());
  EXPECT_SAME_FIELD(Capabilities, bits_above_eight, CUVIDDECODECAPS, nBitDepthMinus8);
  EXPECT_SAME_FIELD(Capabilities, supported, CUVIDDECODECAPS, bIsSupported);
  EXPECT_SAME_FIELD(Capabilities, engines, CUVIDDECODECAPS, nNumNVDECs);
  EXPECT_SAME_FIELD(Capabilities, max_width, CUVIDDECODECAPS, nMaxWidth);
  EXPECT_SAME_FIELD(Capabilities, max_height, CUVIDDECODECAPS, nMaxHeight);
}

}  // namespace rigfit::nvdec

namespace rigfit::vulkan::video {
namespace {

int word_at(size_t offset) { return static_cast<int>((offset - offsetof(Block, words)) / 4); }

TEST(VideoDeclarations, VulkanMatchesTheHeader) {
  EXPECT_EQ(profile_type, VK_STRUCTURE_TYPE_VIDEO_PROFILE_INFO_KHR);
  EXPECT_EQ(capabilities_type, VK_STRUCTURE_TYPE_VIDEO_CAPABILITIES_KHR);
  EXPECT_EQ(decode_capabilities_type, VK_STRUCTURE_TYPE_VIDEO_DECODE_CAPABILITIES_KHR);
  EXPECT_EQ(encode_capabilities_type, VK_STRUCTURE_TYPE_VIDEO_ENCODE_CAPABILITIES_KHR);
  EXPECT_EQ(chroma_420, VK_VIDEO_CHROMA_SUBSAMPLING_420_BIT_KHR);
  EXPECT_EQ(eight_bits, VK_VIDEO_COMPONENT_BIT_DEPTH_8_BIT_KHR);
  EXPECT_EQ(ten_bits, VK_VIDEO_COMPONENT_BIT_DEPTH_10_BIT_KHR);
  EXPECT_EQ(first_profile_refusal, VK_ERROR_VIDEO_PICTURE_LAYOUT_NOT_SUPPORTED_KHR);
  EXPECT_EQ(last_profile_refusal, VK_ERROR_VIDEO_PROFILE_CODEC_NOT_SUPPORTED_KHR);
  EXPECT_EQ(max_extent_word, word_at(offsetof(VkVideoCapabilitiesKHR, maxCodedExtent)));
  EXPECT_GE(sizeof(Block), std::max({sizeof(VkVideoCapabilitiesKHR), sizeof(VkVideoEncodeCapabilitiesKHR),
                                     sizeof(VkVideoEncodeH264CapabilitiesKHR), sizeof(VkVideoEncodeH265CapabilitiesKHR),
                                     sizeof(VkVideoEncodeAV1CapabilitiesKHR)}));
#define EXPECT_SAME_CODEC(index, NAME, usual)                                                    \
  EXPECT_STREQ(codecs[index].extension, VK_KHR_VIDEO_##NAME##_EXTENSION_NAME);                   \
  EXPECT_EQ(codecs[index].operation, VK_VIDEO_CODEC_OPERATION_##NAME##_BIT_KHR);                 \
  EXPECT_EQ(codecs[index].profile_type, VK_STRUCTURE_TYPE_VIDEO_##NAME##_PROFILE_INFO_KHR);      \
  EXPECT_EQ(codecs[index].capabilities_type, VK_STRUCTURE_TYPE_VIDEO_##NAME##_CAPABILITIES_KHR); \
  EXPECT_EQ(codecs[index].profile, usual)
  EXPECT_SAME_CODEC(0, DECODE_H264, STD_VIDEO_H264_PROFILE_IDC_HIGH);
  EXPECT_SAME_CODEC(1, DECODE_H265, STD_VIDEO_H265_PROFILE_IDC_MAIN);
  EXPECT_SAME_CODEC(2, DECODE_VP9, STD_VIDEO_VP9_PROFILE_0);
  EXPECT_SAME_CODEC(3, DECODE_AV1, STD_VIDEO_AV1_PROFILE_MAIN);
  EXPECT_SAME_CODEC(4, ENCODE_H264, STD_VIDEO_H264_PROFILE_IDC_HIGH);
  EXPECT_SAME_CODEC(5, ENCODE_H265, STD_VIDEO_H265_PROFILE_IDC_MAIN);
  EXPECT_SAME_CODEC(6, ENCODE_AV1, STD_VIDEO_AV1_PROFILE_MAIN);
  EXPECT_EQ(codecs[1].ten_bit_profile, STD_VIDEO_H265_PROFILE_IDC_MAIN_10);
  EXPECT_EQ(codecs[2].ten_bit_profile, STD_VIDEO_VP9_PROFILE_2);
  EXPECT_EQ(codecs[4].backward_references_word,
            word_at(offsetof(VkVideoEncodeH264CapabilitiesKHR, maxL1ReferenceCount)));
  EXPECT_EQ(codecs[5].backward_references_word,
            word_at(offsetof(VkVideoEncodeH265CapabilitiesKHR, maxL1ReferenceCount)));
}

}  // namespace
}  // namespace rigfit::vulkan::video

namespace rigfit::vulkan::matrix {

TEST(MatrixDeclarations, VulkanFeaturesMatchTheHeader) {
  EXPECT_STREQ(extension, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  EXPECT_STREQ(bf16_extension, VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME);
  EXPECT_STREQ(fp8_extension, VK_EXT_SHADER_FLOAT8_EXTENSION_NAME);
  EXPECT_EQ(Features().type, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
  EXPECT_EQ(Bf16Features().type, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR);
  EXPECT_EQ(Fp8Features().type, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT);
  EXPECT_SAME_FIELD(Features, matrices, VkPhysicalDeviceCooperativeMatrixFeaturesKHR, cooperativeMatrix);
  EXPECT_SAME_FIELD(Features, robust_access, VkPhysicalDeviceCooperativeMatrixFeaturesKHR,
                    cooperativeMatrixRobustBufferAccess);
  EXPECT_SAME_FIELD(Bf16Features, matrices, VkPhysicalDeviceShaderBfloat16FeaturesKHR, shaderBFloat16CooperativeMatrix);
  EXPECT_SAME_FIELD(Fp8Features, matrices, VkPhysicalDeviceShaderFloat8FeaturesEXT, shaderFloat8CooperativeMatrix);
}

TEST(MatrixDeclarations, VulkanProductsMatchTheHeader) {
  using Theirs = VkCooperativeMatrixPropertiesKHR;
  EXPECT_EQ(Product().type, VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR);
  EXPECT_EQ(sizeof(Product), sizeof(Theirs));
  EXPECT_SAME_FIELD(Product, m, Theirs, MSize);
  EXPECT_SAME_FIELD(Product, n, Theirs, NSize);
  EXPECT_SAME_FIELD(Product, k, Theirs, KSize);
  EXPECT_SAME_FIELD(Product, a, Theirs, AType);
  EXPECT_SAME_FIELD(Product, b, Theirs, BType);
  EXPECT_SAME_FIELD(Product, c, Theirs, CType);
  EXPECT_SAME_FIELD(Product, result, Theirs, ResultType);
  EXPECT_SAME_FIELD(Product, saturates, Theirs, saturatingAccumulation);
  EXPECT_SAME_FIELD(Product, scope, Theirs, scope);
  EXPECT_EQ(subgroup_scope, VK_SCOPE_SUBGROUP_KHR);
  EXPECT_EQ((std::vector<int>{fp16, fp32, int8, int32, bf16, fp8}),
            (std::vector<int>{VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR, VK_COMPONENT_TYPE_SINT8_KHR,
                              VK_COMPONENT_TYPE_SINT32_KHR, VK_COMPONENT_TYPE_BFLOAT16_KHR,
                              VK_COMPONENT_TYPE_FLOAT8_E4M3_EXT}));
}

}  // namespace rigfit::vulkan::matrix

#else

TEST(VideoDeclarations, MatchTheHeaders) { NEED(false, "nvEncodeAPI.h and a recent vulkan_core.h"); }

#endif
