#include "drivers/nvidia_video.hpp"

#include <functional>

#include "base/cleanup.hpp"
#include "base/format.hpp"
#include "drivers/cuda.hpp"
#include "probe/sources.hpp"
#include "probe/sources/losses.hpp"

namespace rigfit {
namespace {

using Describe = std::function<VideoEngines(const cuda::Driver&, cuda::Context)>;

// Both libraries answer only inside a context. A card that fails keeps its reason, and costs no other card its facts.
void describe_cards(SourceReport& report, std::optional<VideoEngines> Device::*fact, const Describe& describe_one) {
  const cuda::Started started = cuda::start_driver();
  const cuda::Driver& driver = started.driver;
  if (started.status == cuda::CUDA_ERROR_NO_DEVICE) return;
  driver.check(started.status, "start CUDA");
  int count = 0;
  driver.check(driver.cuDeviceGetCount(&count), "count the devices");
  for (int index = 0; index < count; ++index) {
    Device& device = report.sightings.emplace_back().device;
    device.apis[Backend::cuda].index = index;
    try {
      cuda::Ordinal ordinal = 0;
      cuda::Context context = nullptr;
      driver.check(driver.cuDeviceGet(&ordinal, index), "find a device");
      driver.check(driver.cuDevicePrimaryCtxRetain(&context, ordinal), "create a context");
      const Cleanup release([&] { driver.cuDevicePrimaryCtxRelease_v2(ordinal); });
      driver.check(driver.cuCtxSetCurrent(context), "enter a context");
      device.*fact = describe_one(driver, context);
    } catch (const Error& error) {
      device.*fact = VideoEngines{.reason = error.what()};
    }
  }
}

void check_nvenc(nvenc::Result status, const char* action) {
  if (status != nvenc::NV_ENC_SUCCESS)
    throw Error(Failure::machine, formatted("failed to {}: NVENC error {}", action, status));
}

class Encoders {
 public:
  Encoders(const nvenc::Api& api, SourceReport& report) : report_(report) {
    uint32_t reported = 0;
    check_nvenc(api.NvEncodeAPIGetMaxSupportedVersion(&reported), "read the version");
    // The driver hides codecs that are newer than the version asked for.
    version_ = nvenc::api_version(std::min(reported, nvenc::newest_known_version));
    functions_.version = nvenc::struct_version(version_, nvenc::Functions::revision);
    check_nvenc(api.NvEncodeAPICreateInstance(&functions_), "start");
  }

  [[nodiscard]] VideoEngines describe(cuda::Context context) const {
    Cleanup open_sessions;
    nvenc::Session session = nullptr;
    nvenc::Result status = open(context, session, open_sessions);
    if (status == nvenc::NV_ENC_ERR_NO_ENCODE_DEVICE || status == nvenc::NV_ENC_ERR_UNSUPPORTED_DEVICE)
      return {.codecs = std::vector<VideoCodec>{}};
    if (is_refusal(status)) {
      return {.reason = formatted("no encoding session is free (NVENC error {})", status),
              .sessions_opened = 0,
              .session_limit_reached = true};
    }
    check_nvenc(status, "open a session");
    VideoEngines video = describe_codecs(session);

    // No call tells the limit, which the driver sets. It shows as a refusal.
    constexpr int64_t max_sessions = 16;
    int64_t opened = 1;
    while (opened < max_sessions && (status = open(context, session, open_sessions)) == nvenc::NV_ENC_SUCCESS) ++opened;
    if (status != nvenc::NV_ENC_SUCCESS && !is_refusal(status)) {
      note_loss(report_, formatted("failed to count the sessions: NVENC error {}", status));
      return video;
    }
    video.sessions_opened = opened;
    video.session_limit_reached = is_refusal(status);
    return video;
  }

 private:
  // Older drivers call the limit a lack of memory.
  static bool is_refusal(nvenc::Result status) {
    return status == nvenc::NV_ENC_ERR_INCOMPATIBLE_CLIENT_KEY || status == nvenc::NV_ENC_ERR_OUT_OF_MEMORY;
  }

  nvenc::Result open(cuda::Context context, nvenc::Session& session, Cleanup& open_sessions) const {
    nvenc::SessionRequest request{.version = nvenc::struct_version(version_, nvenc::SessionRequest::revision),
                                  .device_type = nvenc::NV_ENC_DEVICE_TYPE_CUDA,
                                  .device = context,
                                  .api_version = version_};
    session = nullptr;
    const nvenc::Result status = functions_.nvEncOpenEncodeSessionEx(&request, &session);
    if (session != nullptr)
      open_sessions.add([this, session] { functions_.nvEncDestroyEncoder(session); });  // also after a failure
    return status;
  }

  [[nodiscard]] VideoEngines describe_codecs(nvenc::Session session) const {
    std::vector<nvenc::Guid> offered(16);
    uint32_t count = 0;
    check_nvenc(functions_.nvEncGetEncodeGUIDs(session, offered.data(), static_cast<uint32_t>(offered.size()), &count),
                "list the codecs");
    offered.resize(count);
    VideoEngines video{.codecs = std::vector<VideoCodec>{}};
    for (const auto& known : {std::pair{"h264", nvenc::h264}, {"hevc", nvenc::hevc}, {"av1", nvenc::av1}}) {
      if (std::find(offered.begin(), offered.end(), known.second) == offered.end()) continue;
      const auto ask = [&](int capability) -> std::optional<int64_t> {
        nvenc::Question question{nvenc::struct_version(version_, nvenc::Question::revision), capability};
        int answer = 0;
        const nvenc::Result status = functions_.nvEncGetEncodeCaps(session, known.second, &question, &answer);
        if (status != nvenc::NV_ENC_SUCCESS && status != nvenc::NV_ENC_ERR_UNSUPPORTED_PARAM)
          note_loss(report_, formatted("failed to ask about an encoder: NVENC error {}", status));
        return status == nvenc::NV_ENC_SUCCESS ? std::optional(answer) : std::nullopt;
      };
      VideoCodec codec{.name = known.first,
                       .max_width = if_positive(ask(nvenc::NV_ENC_CAPS_WIDTH_MAX).value_or(0)),
                       .max_height = if_positive(ask(nvenc::NV_ENC_CAPS_HEIGHT_MAX).value_or(0)),
                       .max_b_frames = ask(nvenc::NV_ENC_CAPS_NUM_MAX_BFRAMES)};
      if (codec.max_b_frames) codec.b_frames = *codec.max_b_frames > 0;
      if (const auto ten_bit = ask(nvenc::NV_ENC_CAPS_SUPPORT_10BIT_ENCODE)) codec.ten_bit = *ten_bit != 0;
      video.engines = std::max(video.engines, if_positive(ask(nvenc::NV_ENC_CAPS_NUM_ENCODER_ENGINES).value_or(0)));
      video.codecs->push_back(codec);
    }
    return video;
  }

  SourceReport& report_;
  uint32_t version_ = 0;
  nvenc::Functions functions_{};
};

VideoEngines describe_decoders(const nvdec::Api& api, const cuda::Driver& driver, SourceReport& report) {
  VideoEngines video{.codecs = std::vector<VideoCodec>{}};
  for (const auto& [name, number] : {std::pair{"h264", nvdec::cudaVideoCodec_H264},
                                     {"hevc", nvdec::cudaVideoCodec_HEVC},
                                     {"vp9", nvdec::cudaVideoCodec_VP9},
                                     {"av1", nvdec::cudaVideoCodec_AV1}}) {
    nvdec::Capabilities usual{number, nvdec::cudaVideoChromaFormat_420};
    driver.check(api.cuvidGetDecoderCaps(&usual), "ask about a decoder");
    if (usual.supported == 0) continue;
    VideoCodec codec{name, if_positive<int64_t>(usual.max_width), if_positive<int64_t>(usual.max_height)};
    nvdec::Capabilities deep{number, nvdec::cudaVideoChromaFormat_420, 2};
    if (const cuda::Result status = api.cuvidGetDecoderCaps(&deep)) {
      note_loss(report, "failed to ask about 10-bit pictures: " + driver.describe(status));
    } else {
      codec.ten_bit = deep.supported != 0;
    }
    video.engines = std::max(video.engines, if_positive<int64_t>(usual.engines));
    video.codecs->push_back(codec);
  }
  return video;
}

}  // namespace

void read_nvenc(const Sysroot& /*root*/, SourceReport& report) {
  const nvenc::Api api;
  report.state.library = api.library.path();
  describe_cards(report, &Device::video_encode, [&](const cuda::Driver& /*driver*/, cuda::Context context) {
    return Encoders(api, report).describe(context);
  });
}

void read_nvdec(const Sysroot& /*root*/, SourceReport& report) {
  const nvdec::Api api;
  report.state.library = api.library.path();
  describe_cards(report, &Device::video_decode, [&](const cuda::Driver& driver, cuda::Context /*context*/) {
    return describe_decoders(api, driver, report);
  });
}

}  // namespace rigfit
