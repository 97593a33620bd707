#include "hardware/ceilings.hpp"

#include "base/names.hpp"
#include "hardware/architecture.hpp"

namespace rigfit {
namespace {

std::optional<double> for_all_units(const Device& device, const Rates& rates, std::string_view format) {
  const auto rate = rates.find(std::string(format));
  if (rate == rates.end() || !device.compute_units) return std::nullopt;
  return static_cast<double>(rate->second) * static_cast<double>(*device.compute_units);
}

}  // namespace

// x86 cores have at most two FMA units (en.wikichip.org/wiki/flops). Zen 1 splits 256-bit vectors, and Zen 4 512-bit
// ones. Models with a single or narrower unit cannot be told from here, so for them this is only an upper bound.
std::optional<double> x86_fp32_lanes(const Device& cpu) {
  constexpr int zen_1_and_2 = 0x17;
  constexpr int first_zen_2_model = 0x30;
  constexpr int zen_5 = 0x1a;
  if (!cpu.has_feature("fma") || !cpu.has_feature("avx2")) return std::nullopt;
  const double widest = cpu.has_feature("avx512f") ? 32 : 16;
  if (cpu.vendor == "intel") return widest;
  if (cpu.vendor != "amd" || cpu.cpu_family < zen_1_and_2 || cpu.cpu_family > zen_5) return std::nullopt;
  if (cpu.cpu_family == zen_1_and_2 && cpu.cpu_model < first_zen_2_model) return 8;
  return cpu.cpu_family == zen_5 ? widest : 16;
}

std::optional<double> flops_per_cycle(const Device& device, Precision precision) {
  if (device.kind == DeviceKind::cpu) {
    const auto lanes = x86_fp32_lanes(device);
    // A guest's vCPUs may each sit on a core of their own, whatever topology the hypervisor shows.
    const auto cores = device.has_feature("hypervisor") ? device.compute_units : device.cores;
    if (!lanes || !cores || (precision != Precision::fp32 && precision != Precision::fp64)) return std::nullopt;
    return (precision == Precision::fp32 ? 2 : 1) * *lanes * static_cast<double>(*cores);
  }
  const auto row = architecture_of(device);
  return row ? for_all_units(device, row->vector_rates, name_of(precision)) : std::nullopt;
}

std::optional<double> matrix_operations_per_cycle(const Device& device, std::string_view input,
                                                  std::string_view accumulate, bool sparse) {
  const auto row = architecture_of(device);
  if (!row || !row->matrix || (sparse && !has(row->matrix->sparse_formats, input))) return std::nullopt;
  const std::string_view widest = input.starts_with("int") ? "int32" : input == "fp64" ? "fp64" : "fp32";
  if (accumulate != widest && accumulate != "fp16") return std::nullopt;
  const auto dense =
      for_all_units(device, accumulate == "fp16" ? row->matrix->rates_into_fp16 : row->matrix->rates, input);
  return dense && sparse ? 2 * *dense : dense;
}

std::optional<double> memory_bytes_per_second(const Device& device) {
  // Only NVIDIA's discrete cards are known to report a clock that makes two transfers a cycle.
  if (device.vendor != "nvidia" || device.kind != DeviceKind::discrete) return std::nullopt;
  if (!device.memory_clock_hz || !device.bus_width_bits) return std::nullopt;
  return 2 * *device.memory_clock_hz * static_cast<double>(*device.bus_width_bits) / 8;
}

}  // namespace rigfit
