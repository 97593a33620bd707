#pragma once

#include <array>

#include "drivers/binding.hpp"

// The part of NVML that rigfit calls. tests/drivers checks it against the real nvml.h.
namespace rigfit::nvml {

using Result = int;
using Handle = struct OpaqueDevice*;

struct PciInfo {
  std::array<char, 16> short_bus_id;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_and_vendor;
  unsigned subsystem;
  std::array<char, 32> bus_id;
};

struct MemoryInfo {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

struct Utilisation {
  unsigned gpu_percent;
  unsigned memory_percent;
};

struct SliceAttributes {
  unsigned multiprocessors;
  std::array<unsigned, 7> engines_and_slices;
  unsigned long long memory_mib;
};

struct FieldValue {
  unsigned field;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  Result status;
  alignas(8) unsigned number;  // the first of a union
};

#define RIGFIT_NVML_CONSTANTS(X)                                       \
  X(success, NVML_SUCCESS, 0)                                          \
  X(not_supported, NVML_ERROR_NOT_SUPPORTED, 3)                        \
  X(no_permission, NVML_ERROR_NO_PERMISSION, 4)                        \
  X(not_found, NVML_ERROR_NOT_FOUND, 6)                                \
  X(function_not_found, NVML_ERROR_FUNCTION_NOT_FOUND, 13)             \
  X(driver_not_loaded, NVML_ERROR_DRIVER_NOT_LOADED, 9)                \
  X(gpu_is_lost, NVML_ERROR_GPU_IS_LOST, 15)                           \
  X(blocked_by_os, NVML_ERROR_OPERATING_SYSTEM, 17)                    \
  X(version_mismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH, 18)          \
  X(instant_power, NVML_FI_DEV_POWER_INSTANT, 186)                     \
  X(unsigned_field, NVML_VALUE_TYPE_UNSIGNED_INT, 1)                   \
  X(graphics_clock, NVML_CLOCK_GRAPHICS, 0)                            \
  X(sm_clock, NVML_CLOCK_SM, 1)                                        \
  X(memory_clock, NVML_CLOCK_MEM, 2)                                   \
  X(die_sensor, NVML_TEMPERATURE_GPU, 0)                               \
  X(shutdown, NVML_TEMPERATURE_THRESHOLD_SHUTDOWN, 0)                  \
  X(slowdown, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN, 1)                  \
  X(power_cap, nvmlClocksEventReasonSwPowerCap, 0x4)                   \
  X(hardware_slowdown, nvmlClocksThrottleReasonHwSlowdown, 0x8)        \
  X(sync_boost, nvmlClocksEventReasonSyncBoost, 0x10)                  \
  X(thermal, nvmlClocksEventReasonSwThermalSlowdown, 0x20)             \
  X(hardware_thermal, nvmlClocksThrottleReasonHwThermalSlowdown, 0x40) \
  X(power_brake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown, 0x80)   \
  X(mig_enabled, NVML_DEVICE_MIG_ENABLE, 1)                            \
  X(vgpu_guest, NVML_GPU_VIRTUALIZATION_MODE_VGPU, 2)                  \
  X(text_bytes, NVML_DEVICE_NAME_V2_BUFFER_SIZE, 96)

#define RIGFIT_NVML_FUNCTIONS(X)                      \
  X(init, nvmlInit_v2, ())                            \
  X(device_count, nvmlDeviceGetCount_v2, (unsigned*)) \
  X(device_at, nvmlDeviceGetHandleByIndex_v2, (unsigned, Handle*))

// Old drivers and Jetson lack some of these, and any may answer "not supported".
#define RIGFIT_NVML_OPTIONAL_FUNCTIONS(X)                                                            \
  X(driver_version, nvmlSystemGetDriverVersion, (char*, unsigned))                                   \
  X(driver_cuda, nvmlSystemGetCudaDriverVersion_v2, (int*))                                          \
  X(name, nvmlDeviceGetName, (Handle, char*, unsigned))                                              \
  X(uuid, nvmlDeviceGetUUID, (Handle, char*, unsigned))                                              \
  X(serial, nvmlDeviceGetSerial, (Handle, char*, unsigned))                                          \
  X(pci, nvmlDeviceGetPciInfo_v3, (Handle, PciInfo*))                                                \
  X(memory, nvmlDeviceGetMemoryInfo, (Handle, MemoryInfo*))                                          \
  X(utilisation, nvmlDeviceGetUtilizationRates, (Handle, Utilisation*))                              \
  X(capability, nvmlDeviceGetCudaComputeCapability, (Handle, int*, int*))                            \
  X(celsius, nvmlDeviceGetTemperature, (Handle, int, unsigned*))                                     \
  X(celsius_limit, nvmlDeviceGetTemperatureThreshold, (Handle, int, unsigned*))                      \
  X(milliwatts, nvmlDeviceGetPowerUsage, (Handle, unsigned*))                                        \
  X(field_values, nvmlDeviceGetFieldValues, (Handle, int, FieldValue*))                              \
  X(power_limit, nvmlDeviceGetEnforcedPowerLimit, (Handle, unsigned*))                               \
  X(default_power_limit, nvmlDeviceGetPowerManagementDefaultLimit, (Handle, unsigned*))              \
  X(power_limit_range, nvmlDeviceGetPowerManagementLimitConstraints, (Handle, unsigned*, unsigned*)) \
  X(millijoules, nvmlDeviceGetTotalEnergyConsumption, (Handle, unsigned long long*))                 \
  X(clock_mhz, nvmlDeviceGetClockInfo, (Handle, int, unsigned*))                                     \
  X(default_clock_mhz, nvmlDeviceGetDefaultApplicationsClock, (Handle, int, unsigned*))              \
  X(fan_percent, nvmlDeviceGetFanSpeed, (Handle, unsigned*))                                         \
  X(clock_events, nvmlDeviceGetCurrentClocksEventReasons, (Handle, unsigned long long*))             \
  X(throttle_reasons, nvmlDeviceGetCurrentClocksThrottleReasons, (Handle, unsigned long long*))      \
  X(link_generation, nvmlDeviceGetCurrPcieLinkGeneration, (Handle, unsigned*))                       \
  X(card_link_generation, nvmlDeviceGetGpuMaxPcieLinkGeneration, (Handle, unsigned*))                \
  X(max_link_generation, nvmlDeviceGetMaxPcieLinkGeneration, (Handle, unsigned*))                    \
  X(link_lanes, nvmlDeviceGetCurrPcieLinkWidth, (Handle, unsigned*))                                 \
  X(max_link_lanes, nvmlDeviceGetMaxPcieLinkWidth, (Handle, unsigned*))                              \
  X(max_clock_mhz, nvmlDeviceGetMaxClockInfo, (Handle, int, unsigned*))                              \
  X(bus_width_bits, nvmlDeviceGetMemoryBusWidth, (Handle, unsigned*))                                \
  X(virtualisation, nvmlDeviceGetVirtualizationMode, (Handle, int*))                                 \
  X(mig_mode, nvmlDeviceGetMigMode, (Handle, unsigned*, unsigned*))                                  \
  X(max_slices, nvmlDeviceGetMaxMigDeviceCount, (Handle, unsigned*))                                 \
  X(slice_at, nvmlDeviceGetMigDeviceHandleByIndex, (Handle, unsigned, Handle*))                      \
  X(slice_attributes, nvmlDeviceGetAttributes_v2, (Handle, SliceAttributes*))

RIGFIT_NVML_CONSTANTS(RIGFIT_DECLARE_CONSTANT)

struct Api {
  explicit Api(Library loaded) : library(std::move(loaded)) {}

  Library library;
  RIGFIT_NVML_FUNCTIONS(RIGFIT_BIND_REQUIRED)
  RIGFIT_NVML_OPTIONAL_FUNCTIONS(RIGFIT_BIND_OPTIONAL)
};

struct Started {
  Api api;
  Result status;
};

Started start();

}  // namespace rigfit::nvml
