#pragma once

#include <array>
#include <cstdint>

#include "drivers/binding.hpp"

// The parts of NVENC and NVCUVID that describe a card. tests/drivers checks them against the Video Codec SDK's headers.
namespace rigfit::nvenc {

using Result = int;
using Session = void*;

struct Guid {
  uint32_t first;
  uint16_t second;
  uint16_t third;
  std::array<uint8_t, 8> rest;

  bool operator==(const Guid&) const = default;
};

inline constexpr Guid h264 = {0x6bc82762, 0x4e63, 0x4ca4, {0xaa, 0x85, 0x1e, 0x50, 0xf3, 0x21, 0xf6, 0xbf}};
inline constexpr Guid hevc = {0x790cdc88, 0x4522, 0x4d7b, {0x94, 0x25, 0xbd, 0xa9, 0x97, 0x5f, 0x76, 0x03}};
inline constexpr Guid av1 = {0x0a352289, 0x0aa7, 0x4759, {0x86, 0x2d, 0x5d, 0x15, 0xcd, 0x16, 0xd2, 0x54}};

#define RIGFIT_NVENC_CONSTANTS(X)           \
  X(NV_ENC_SUCCESS, 0)                      \
  X(NV_ENC_ERR_NO_ENCODE_DEVICE, 1)         \
  X(NV_ENC_ERR_UNSUPPORTED_DEVICE, 2)       \
  X(NV_ENC_ERR_OUT_OF_MEMORY, 10)           \
  X(NV_ENC_ERR_UNSUPPORTED_PARAM, 12)       \
  X(NV_ENC_ERR_INCOMPATIBLE_CLIENT_KEY, 21) \
  X(NV_ENC_DEVICE_TYPE_CUDA, 1)             \
  X(NV_ENC_CAPS_NUM_MAX_BFRAMES, 0)         \
  X(NV_ENC_CAPS_WIDTH_MAX, 16)              \
  X(NV_ENC_CAPS_HEIGHT_MAX, 17)             \
  X(NV_ENC_CAPS_SUPPORT_10BIT_ENCODE, 39)   \
  X(NV_ENC_CAPS_NUM_ENCODER_ENGINES, 49)

RIGFIT_NVENC_CONSTANTS(RIGFIT_DECLARE_CONSTANT)

// The driver spells a version as major << 4 | minor, and wants it back in another form.
inline constexpr uint32_t newest_known_version = 13 << 4;
constexpr uint32_t api_version(uint32_t reported) { return reported >> 4 | (reported & 0xf) << 24; }
constexpr uint32_t struct_version(uint32_t api, uint32_t revision) { return api | revision << 16 | 7U << 28; }

struct SessionRequest {
  static constexpr uint32_t revision = 1;
  uint32_t version;
  int device_type;
  void* device;
  void* reserved;
  uint32_t api_version;
  std::array<uint32_t, 253> reserved_words;
  std::array<void*, 64> reserved_pointers;
};

struct Question {
  static constexpr uint32_t revision = 1;
  uint32_t version;
  int capability;
  std::array<uint32_t, 62> reserved;
};

struct Functions {
  static constexpr uint32_t revision = 2;
  uint32_t version;
  uint32_t reserved;
  std::array<void*, 4> before_codecs;
  Result (*nvEncGetEncodeGUIDs)(Session, Guid*, uint32_t, uint32_t*);
  std::array<void*, 2> before_ask;
  Result (*nvEncGetEncodeCaps)(Session, Guid, Question*, int*);
  std::array<void*, 19> before_close;
  Result (*nvEncDestroyEncoder)(Session);
  void* before_open;
  Result (*nvEncOpenEncodeSessionEx)(SessionRequest*, Session*);
  std::array<void*, 288> rest;
};

#define RIGFIT_NVENC_FUNCTIONS(X)                   \
  X(NvEncodeAPIGetMaxSupportedVersion, (uint32_t*)) \
  X(NvEncodeAPICreateInstance, (Functions*))

struct Api {
  Library library{nvidia_library_candidates("libnvidia-encode.so.1")};
  RIGFIT_NVENC_FUNCTIONS(RIGFIT_BIND_REQUIRED)
};

}  // namespace rigfit::nvenc

namespace rigfit::nvdec {

using Result = int;  // CUDA's

#define RIGFIT_NVDEC_CONSTANTS(X) \
  X(cudaVideoCodec_H264, 4)       \
  X(cudaVideoCodec_HEVC, 8)       \
  X(cudaVideoCodec_VP9, 10)       \
  X(cudaVideoCodec_AV1, 11)       \
  X(cudaVideoChromaFormat_420, 1)

RIGFIT_NVDEC_CONSTANTS(RIGFIT_DECLARE_CONSTANT)

struct Capabilities {
  int codec;
  int chroma;
  unsigned bits_above_eight;
  std::array<unsigned, 3> reserved;
  unsigned char supported;
  unsigned char engines;  // left at zero by older drivers
  unsigned short output_formats;
  unsigned max_width;
  unsigned max_height;
  std::array<unsigned, 13> rest;
};

struct Api {
  Library library{nvidia_library_candidates("libnvcuvid.so.1")};
  RIGFIT_BIND_REQUIRED(cuvidGetDecoderCaps, (Capabilities*))  // of the current context's card
};

}  // namespace rigfit::nvdec
