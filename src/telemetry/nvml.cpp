// An NVIDIA card's sensors.

#include "drivers/nvml.hpp"

#include "base/format.hpp"
#include "base/names.hpp"
#include "telemetry/channels.hpp"

namespace rigfit::telemetry {
namespace {

// Being idle, and the clock settings of the user and the display, are no throttling.
constexpr std::array<std::pair<int, const char*>, 6> throttle_bits = {{{nvml::power_cap, "power_cap"},
                                                                       {nvml::hardware_slowdown, "hardware_slowdown"},
                                                                       {nvml::sync_boost, "sync_boost"},
                                                                       {nvml::thermal, "thermal"},
                                                                       {nvml::hardware_thermal, "hardware_thermal"},
                                                                       {nvml::power_brake, "power_brake"}}};

Channel refusal(std::string_view call, nvml::Result status) {
  const char* meaning = status == nvml::not_supported       ? "not supported"
                        : status == nvml::no_permission     ? "no permission"
                        : status == nvml::driver_not_loaded ? "the kernel driver is not loaded"
                        : status == nvml::gpu_is_lost       ? "the GPU is lost"
                                                            : "failed";
  return {.reason = formatted("{}: {} (NVML error {})", call, meaning, status),
          .is_forbidden = status == nvml::no_permission};
}

double number_of(const nvml::Utilisation& rates) { return rates.gpu_percent; }
double number_of(unsigned long long number) { return static_cast<double>(number); }

template <class Answer = unsigned, class Function, class... Arguments>
Channel channel_of(const char* call, double scale, Function function, Arguments... arguments) {
  Answer first{};
  if (const nvml::Result status = function(arguments..., &first)) return refusal(call, status);
  return {call, [=]() -> std::optional<double> {
            Answer answer{};
            if (function(arguments..., &answer) != nvml::success) return std::nullopt;
            return number_of(answer) * scale;
          }};
}

template <class Answer = unsigned, class Function, class... Arguments>
Channel query(const char* call, double scale, Function function, Arguments... arguments) {
  if (function == nullptr) return missing(formatted("this driver's NVML lacks {}", call));
  return channel_of<Answer>(call, scale, function, arguments...);
}

// nvmlDeviceGetPowerUsage averages over a second on most cards since Ampere, which is longer than a figure takes.
Channel instant_power(const nvml::Api& api, nvml::Handle card) {
  if (api.field_values == nullptr) return missing("this driver's NVML lacks nvmlDeviceGetFieldValues");
  const auto read = [card, field_values = api.field_values](unsigned* milliwatts) {
    nvml::FieldValue value{.field = nvml::instant_power};
    if (const nvml::Result status = field_values(card, 1, &value)) return status;
    if (value.status != nvml::success) return value.status;
    *milliwatts = value.number;
    return value.type == nvml::unsigned_field ? nvml::success : nvml::not_supported;
  };
  return channel_of("NVML_FI_DEV_POWER_INSTANT", 1e-3, read);
}

Channel or_older(const Channel& newer, Channel older) {
  if (newer.works()) return newer;
  if (!older.works()) older.reason = newer.reason + "; " + older.reason;
  return older;
}

// A slice has no sensors of its own, and is matched to its card. `failure` takes what may have hidden it.
std::optional<nvml::Handle> find_card(const nvml::Api& api, const Device& device, Channel& failure) {
  const auto works = [&](const char* call, nvml::Result status) {
    if (status != nvml::success) failure = refusal(call, status);
    return status == nvml::success;
  };
  unsigned count = 0;
  if (!works("nvmlDeviceGetCount", api.device_count(&count))) return std::nullopt;
  for (unsigned index = 0; index < count; ++index) {
    nvml::Handle card = nullptr;
    if (!works("nvmlDeviceGetHandleByIndex", api.device_at(index, &card))) continue;
    std::array<char, nvml::text_bytes + 1> text{};
    const std::string uuid =
        api.uuid != nullptr && api.uuid(card, text.data(), nvml::text_bytes) == nvml::success ? text.data() : "";
    if (!uuid.empty() && (device.uuid.ends_with(uuid) || device.parent.ends_with(uuid))) return card;
    nvml::PciInfo pci{};
    const bool has_address = api.pci != nullptr && api.pci(card, &pci) == nvml::success;
    if (has_address ? device.pci_address == formatted("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device)
                    : uuid.empty() && count == 1)
      return card;
  }
  return std::nullopt;
}

void add_throttle(const nvml::Api& api, nvml::Handle card, Channels& channels) {
  const Channel mask =
      or_older(query<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons", 1, api.clock_events, card),
               query<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", 1, api.throttle_reasons, card));
  channels.offer_throttle(mask, [mask]() -> std::optional<Strings> {
    const auto bits = mask.read();
    if (!bits) return std::nullopt;
    Strings reasons;
    for (const auto& [bit, name] : throttle_bits) {
      if ((static_cast<int64_t>(*bits) & bit) != 0) reasons.emplace_back(name);
    }
    return reasons;
  });
}

void add_card(const nvml::Api& api, nvml::Handle card, Channels& channels) {
  using enum Sensed;
  constexpr double milli = 1e-3;
  constexpr double mega = 1e6;
  constexpr double percent = 0.01;
  unsigned least_limit = 0;
  const std::vector<std::pair<Sensed, Channel>> offers = {
      {temperature, query("nvmlDeviceGetTemperature", 1, api.celsius, card, nvml::die_sensor)},
      {slowdown_temperature, query("nvmlDeviceGetTemperatureThreshold", 1, api.celsius_limit, card, nvml::slowdown)},
      {shutdown_temperature, query("nvmlDeviceGetTemperatureThreshold", 1, api.celsius_limit, card, nvml::shutdown)},
      {power, or_older(instant_power(api, card), query("nvmlDeviceGetPowerUsage", milli, api.milliwatts, card))},
      {power_limit, query("nvmlDeviceGetEnforcedPowerLimit", milli, api.power_limit, card)},
      {default_power_limit, query("nvmlDeviceGetPowerManagementDefaultLimit", milli, api.default_power_limit, card)},
      // Fixed, so it is read only while `least_limit` lives.
      {max_power_limit,
       query("nvmlDeviceGetPowerManagementLimitConstraints", milli, api.power_limit_range, card, &least_limit)},
      {energy, counted_from_now(
                   query<unsigned long long>("nvmlDeviceGetTotalEnergyConsumption", milli, api.millijoules, card))},
      {Sensed::clock, query("nvmlDeviceGetClockInfo", mega, api.clock_mhz, card, nvml::sm_clock)},
      {memory_clock, query("nvmlDeviceGetClockInfo", mega, api.clock_mhz, card, nvml::memory_clock)},
      {base_clock, missing("NVML reports no base clock; default_clock_hz is the nearest")},
      {default_clock,
       query("nvmlDeviceGetDefaultApplicationsClock", mega, api.default_clock_mhz, card, nvml::graphics_clock)},
      {boost_clock, query("nvmlDeviceGetMaxClockInfo", mega, api.max_clock_mhz, card, nvml::sm_clock)},
      {fan_share, query("nvmlDeviceGetFanSpeed", percent, api.fan_percent, card)},
      {utilisation, query<nvml::Utilisation>("nvmlDeviceGetUtilizationRates", percent, api.utilisation, card)},
      {pcie_generation, query("nvmlDeviceGetCurrPcieLinkGeneration", 1, api.link_generation, card)},
      // The card's own best shows a slow slot; older drivers give only the best of the card and the slot together.
      {max_pcie_generation, or_older(query("nvmlDeviceGetGpuMaxPcieLinkGeneration", 1, api.card_link_generation, card),
                                     query("nvmlDeviceGetMaxPcieLinkGeneration", 1, api.max_link_generation, card))},
      {pcie_lanes, query("nvmlDeviceGetCurrPcieLinkWidth", 1, api.link_lanes, card)},
      {max_pcie_lanes, query("nvmlDeviceGetMaxPcieLinkWidth", 1, api.max_link_lanes, card)}};
  for (const auto& [what, channel] : offers) channels.offer(what, channel);
  add_throttle(api, card, channels);
}

}  // namespace

void add_nvml(const Device& device, Channels& channels) {
  Channel failure = missing("NVML does not list this card");
  try {
    const auto [api, status] = nvml::start();
    if (status != nvml::success) {
      failure = refusal("nvmlInit", status);
    } else if (const auto card = find_card(api, device, failure)) {
      return add_card(api, *card, channels);
    }
  } catch (const Error& error) {
    failure = missing(error.what());
  }
  for (const std::string& name : all_names<Sensed>()) channels.offer(parse_enum<Sensed>(name).value(), failure);
}

}  // namespace rigfit::telemetry
