// rigfit's worker, linked with --wrap=dlsym so that every vendor function which it looks up is behind a gate.

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "base/format.hpp"
#include "drivers/cuda.hpp"
#include "drivers/gpu_blas.hpp"
#include "drivers/hip.hpp"
#include "drivers/hiprtc.hpp"
#include "drivers/nvidia_video.hpp"
#include "drivers/nvml.hpp"
#include "drivers/nvrtc.hpp"
#include "drivers/vulkan_matrix.hpp"
#include "faults/gates.hpp"
#include "platform/system.hpp"
#include "worker/entry.hpp"

namespace rigfit::test {
namespace {

const std::string folder = environment_variable("FAULT_FOLDER").value_or("");
const Strings fault = words(environment_variable("FAULT").value_or(""));

[[noreturn]] void give_up(const std::string& last_words) {
  static_cast<void>(std::fputs(last_words.c_str(), stderr));
  std::abort();
}

void trace(const std::string& function, int number, bool can_fail) {
  static const int file = ::open((folder + "/trace").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  const std::string line = formatted("{} {} {}\n", function, number, can_fail);
  if (::write(file, line.data(), line.size()) < 0) give_up("cannot write the trace");
}

bool must_fail(const std::string& function, int number) {
  if (fault.empty() || fault[0] != function || fault[1] != std::to_string(number)) return false;
  if (::open((folder + "/fired").c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) < 0) return false;
  if (fault[2] == "crash") give_up(crash_words);
  while (fault[2] == "hang") ::pause();
  return true;
}

template <int unique, class Signature>
struct Gate;

template <int unique, class Result, class... Parameters>
struct Gate<unique, Result(Parameters...)> {
  static constexpr bool returns_status = std::is_same_v<Result, int> || std::is_same_v<Result, VkResult>;
  // OpenCL returns what it makes, and gives the status through the last parameter.
  static constexpr bool stores_status =
      std::is_pointer_v<Result> &&
      std::is_same_v<std::tuple_element_t<sizeof...(Parameters), std::tuple<void, Parameters...>>, cl_int*>;

  static Result pass(Parameters... arguments) {
    const std::string name = own_name.load();
    const int number = ++calls;
    if (number <= max_traced_calls) trace(name, number, returns_status || stores_status);
    if (must_fail(name, number)) {
      if constexpr (returns_status) return static_cast<Result>(error_code_of(name));
      if constexpr (stores_status) {
        *std::get<sizeof...(Parameters) - 1>(std::tie(arguments...)) = error_code_of(name);
        return nullptr;
      }
    }
    return reinterpret_cast<Result (*)(Parameters...)>(real.load())(arguments...);
  }

  static void* before(const char* name, void* function) {
    own_name = name;
    if (real.exchange(function) == nullptr) trace(name, 0, returns_status || stores_status);
    return reinterpret_cast<void*>(&pass);
  }

  static inline std::atomic<const char*> own_name;
  static inline std::atomic<void*> real;
  static inline std::atomic<int> calls;
};

using Gates = std::map<std::string, void* (*)(const char*, void*)>;

// The signatures come from the lists that the drivers are bound by.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TYPED(symbol, ...) gates[#symbol] = Gate<__COUNTER__, __VA_ARGS__>::before;
#define LISTED(symbol, parameters) TYPED(symbol, int parameters)
#define RENAMED(member, symbol, parameters) LISTED(symbol, parameters)
#define SHARED(cuda, hip, parameters) LISTED(cuda, parameters) LISTED(hip, parameters)
#define OPENCL(symbol) TYPED(symbol, decltype(symbol))
#define VULKAN(symbol) TYPED(symbol, std::remove_pointer_t<PFN_##symbol>)
#define FROM(space, ...)   \
  {                        \
    using namespace space; \
    __VA_ARGS__            \
  }
// NOLINTEND(bugprone-macro-parentheses)

Gates all_gates() {
  Gates gates;
  // clang-format off
  FROM(gpu, RIGFIT_GPU_FUNCTIONS(SHARED) RIGFIT_GPU_OPTIONAL_FUNCTIONS(SHARED))
  FROM(cuda, RIGFIT_CUDA_FUNCTIONS(LISTED) RIGFIT_CUDA_OPTIONAL_FUNCTIONS(LISTED))
  FROM(hip, RIGFIT_HIP_FUNCTIONS(LISTED) RIGFIT_HIP_OPTIONAL_FUNCTIONS(LISTED))
  FROM(nvml, RIGFIT_NVML_FUNCTIONS(LISTED) RIGFIT_NVML_OPTIONAL_FUNCTIONS(LISTED))
  FROM(nvrtc, RIGFIT_NVRTC_FUNCTIONS(LISTED))
  FROM(hiprtc, RIGFIT_HIPRTC_FUNCTIONS(RENAMED))
  FROM(cublaslt, RIGFIT_CUBLASLT_FUNCTIONS(LISTED))
  FROM(roc_blas, RIGFIT_ROCBLAS_FUNCTIONS(LISTED))
  FROM(nvenc, RIGFIT_NVENC_FUNCTIONS(LISTED))
  RIGFIT_OPENCL_FUNCTIONS(OPENCL)
  RIGFIT_VULKAN_FUNCTIONS(VULKAN)

  // Those that are looked up where they are used.
  VULKAN(vkEnumerateInstanceVersion)
  VULKAN(vkCreateInstance)
  TYPED(vkGetPhysicalDeviceVideoCapabilitiesKHR, VkResult(VkPhysicalDevice, const void*, void*))
  TYPED(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR, std::remove_pointer_t<vulkan::matrix::ListProducts>)
  TYPED(hipGetDeviceProperties, int(void*, int))
  TYPED(hipGetDevicePropertiesR0600, int(void*, int))
  TYPED(cuvidGetDecoderCaps, int(nvdec::Capabilities*))
  TYPED(cudaRuntimeGetVersion, int(int*))
  TYPED(cublasLtGetVersion, size_t())
  // clang-format on
  return gates;
}

// A function without a gate would escape the tests, so it ends them.
void* gated(const std::string& name, void* function) {
  static const Gates gates = all_gates();
  if (function == nullptr || name.ends_with("GetErrorName")) return function;
  const auto gate = gates.find(name);
  if (gate == gates.end()) give_up(name + " has no gate");
  return gate->second(gate->first.c_str(), function);
}

// Vulkan and NVENC hand out further functions themselves.
PFN_vkGetInstanceProcAddr vulkan_lookup = nullptr;
int (*nvenc_lookup)(nvenc::Functions*) = nullptr;

void* gated_vulkan_lookup(VkInstance instance, const char* name) {
  return gated(name, reinterpret_cast<void*>(vulkan_lookup(instance, name)));
}

template <class Signature>
void put_behind_gate(const char* name, Signature*& function) {
  function = reinterpret_cast<Signature*>(Gate<-1, Signature>::before(name, reinterpret_cast<void*>(function)));
}

int gated_nvenc_lookup(nvenc::Functions* functions) {
  if (const int status = nvenc_lookup(functions)) return status;
  put_behind_gate("nvEncOpenEncodeSessionEx", functions->nvEncOpenEncodeSessionEx);
  put_behind_gate("nvEncGetEncodeGUIDs", functions->nvEncGetEncodeGUIDs);
  put_behind_gate("nvEncGetEncodeCaps", functions->nvEncGetEncodeCaps);
  put_behind_gate("nvEncDestroyEncoder", functions->nvEncDestroyEncoder);
  return 0;
}

void* gated_symbol(const char* name, void* function) {
  if (function != nullptr && name == std::string("vkGetInstanceProcAddr")) {
    vulkan_lookup = reinterpret_cast<PFN_vkGetInstanceProcAddr>(function);
    return reinterpret_cast<void*>(&gated_vulkan_lookup);
  }
  if (function != nullptr && name == std::string("NvEncodeAPICreateInstance")) {
    nvenc_lookup = reinterpret_cast<decltype(nvenc_lookup)>(gated(name, function));
    return reinterpret_cast<void*>(&gated_nvenc_lookup);
  }
  return gated(name, function);
}

}  // namespace
}  // namespace rigfit::test

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, cert-dcl*): the linker's names
extern "C" void* __real_dlsym(void* library, const char* name);

// A sanitizer looks up its own functions through this, before it is ready.
extern "C" [[gnu::no_sanitize_address]] void* __wrap_dlsym(void* library, const char* name) {
  void* function = __real_dlsym(library, name);
  return library == RTLD_NEXT || library == RTLD_DEFAULT ? function : rigfit::test::gated_symbol(name, function);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, cert-dcl*)

// Its arguments are ignored, so it also serves as RIGFIT_LAUNCHER.
int main() { rigfit::run_as_worker(); }
