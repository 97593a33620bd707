// The stand-in libcuda's enumeration and attributes.

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "cuda_state.hpp"
#include "platform/system.hpp"

namespace standin {
namespace {

using namespace rigfit;

std::optional<std::vector<Value>> visible;

// A card in MIG mode stands for its first slice, unless the mask names another.
Value slice_of(const Value& card, const Value& slice) {
  Value merged = card;
  merged.set("parent_uuid", card.at("uuid"));
  merged.set("name", text(card, "name") + " MIG " + text(slice, "profile"));
  merged.set("cuda_memory_bytes", slice.at("memory_bytes"));
  for (const char* key : {"uuid", "units"}) merged.set(key, slice.at(key));
  return merged;
}

std::optional<Value> named_by(const std::string& token, const std::vector<Value>& cards) {
  std::vector<Value> matches;
  for (const Value& card : cards) {
    if (token.starts_with("GPU-") && text(card, "uuid").starts_with(token)) matches.push_back(card);
    for (const Value& slice : card.find("mig") != nullptr ? card.at("mig").items() : Value::Array{}) {
      if (token.starts_with("MIG-") && text(slice, "uuid").starts_with(token)) matches.push_back(slice_of(card, slice));
    }
  }
  if (matches.size() == 1) return matches.front();
  const auto index = static_cast<size_t>(std::strtol(token.c_str(), nullptr, 10));
  if (!token.empty() && is_digit(token[0]) && index < cards.size()) return cards[index];
  return std::nullopt;
}

std::vector<Value> enumerate() {
  std::vector<Value> cards = gpus("nvidia");
  std::erase_if(cards, [](const Value& card) { return card.find("sm") == nullptr; });
  if (environment_variable("CUDA_DEVICE_ORDER") != "PCI_BUS_ID") {
    std::stable_sort(cards.begin(), cards.end(),
                     [](const Value& a, const Value& b) { return number(a, "units") > number(b, "units"); });
  }
  std::vector<Value> chosen = cards;
  if (const auto mask = environment_variable("CUDA_VISIBLE_DEVICES")) {
    chosen.clear();
    for (const std::string& token : split(*mask, ',')) {
      const auto card = named_by(token, cards);
      if (!card) break;
      if (std::find(chosen.begin(), chosen.end(), *card) != chosen.end()) return {};
      chosen.push_back(*card);
    }
  }
  for (const Value& card : chosen) {
    if (card.find("parent_uuid") != nullptr) return {card};
    if (card.find("mig") != nullptr && !card.at("mig").items().empty())
      return {slice_of(card, card.at("mig").items().front())};
  }
  std::erase_if(chosen, [](const Value& card) { return card.find("mig") != nullptr; });
  return chosen;
}

template <class Answer>
CUresult about(CUdevice ordinal, Answer answer) {
  if (!visible) return CUDA_ERROR_NOT_INITIALIZED;
  const Value* gpu = cuda_device(ordinal);
  if (gpu == nullptr) return CUDA_ERROR_INVALID_DEVICE;
  answer(*gpu);
  return CUDA_SUCCESS;
}

}  // namespace

const Value* cuda_device(int ordinal) {
  return visible && ordinal >= 0 && ordinal < std::ssize(*visible) ? &(*visible)[ordinal] : nullptr;
}

}  // namespace standin

using namespace standin;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): the vendor's names
extern "C" {

CUresult cuInit(unsigned flags) {
  STANDIN_FAULT(CUresult);
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (enumerate().empty()) return CUDA_ERROR_NO_DEVICE;
  if (!visible) visible = enumerate();
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  static const std::map<CUresult, const char*> names = {{CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
                                                        {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE"},
                                                        {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"}};
  *name = names.contains(error) ? names.at(error) : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// NVRTC asks the driver for its cache this way, and must be told that there is none.
CUresult cuGetExportTable(const void** table, const CUuuid* /*which*/) {
  *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDriverGetVersion(int* version) {
  *version = static_cast<int>(number(machine(), "cuda_version"));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  STANDIN_FAULT(CUresult);
  return about(0, [&](const Value&) { *count = static_cast<int>(visible->size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  STANDIN_FAULT(CUresult, std::to_string(ordinal));
  return about(ordinal, [&](const Value&) { *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  return about(device, [&](const Value& gpu) { copy_text(text(gpu, "name"), name, capacity); });
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return about(device,
               [&](const Value& gpu) { *bytes = number(gpu, "cuda_memory_bytes", number(gpu, "memory_bytes")); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return about(device, [&](const Value& gpu) { copy_uuid(text(gpu, "uuid"), uuid); });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return about(device, [&](const Value& gpu) {
    copy_uuid(text(gpu, gpu.find("parent_uuid") != nullptr ? "parent_uuid" : "uuid"), uuid);
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  STANDIN_FAULT(CUresult, std::to_string(attribute));
  return about(device, [&](const Value& gpu) {
    std::map<CUdevice_attribute, int64_t> answers = {
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 2147483647},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 49152},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, max_shared_bytes},
        {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 65536},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, 131072},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, 131072},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT, 65536},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, 16384},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT, 16384},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH, 16384},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, number(gpu, "sm") / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, number(gpu, "sm") % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, number(gpu, "units")},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1000 * number(gpu, "clock_mhz")},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
         1000 * number(gpu, "cuda_memory_clock_mhz", number(gpu, "memory_clock_mhz"))},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, number(gpu, "bus_width")},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, number(gpu, "l2_bytes")},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, number(gpu, "threads_per_unit")},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, number(gpu, "shared_per_unit")},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, number(gpu, "integrated")},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, number(gpu, "compute_mode")},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, number(gpu, "domain")},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, number(gpu, "bus")}};
    *value = static_cast<int>(answers[attribute]);
  });
}

CUresult cuDeviceGetLuid(char* luid, unsigned* nodes, CUdevice ordinal) {
  const Value* gpu = cuda_device(ordinal);
  if (gpu == nullptr || gpu->find("luid") == nullptr) return CUDA_ERROR_NOT_SUPPORTED;
  const int64_t value = number(*gpu, "luid");
  std::copy_n(reinterpret_cast<const char*>(&value), sizeof value, luid);
  *nodes = 1;
  return CUDA_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
