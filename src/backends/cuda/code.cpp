#include "backends/cuda/code.hpp"

#include <algorithm>

#include "backends/resources.hpp"
#include "base/format.hpp"
#include "drivers/cuda_toolkits.hpp"
#include "platform/system.hpp"

namespace rigfit {
namespace {

// The newest cubin that runs, with its chip's own instructions if it can, then the newest PTX.
std::vector<CudaTarget> best_targets(std::vector<CudaTarget> targets, int device_sm) {
  std::erase_if(targets, [&](const CudaTarget& target) { return !target.runs_on(device_sm); });
  std::sort(targets.begin(), targets.end(), [](const auto& a, const auto& b) {
    if (a.is_ptx != b.is_ptx) return b.is_ptx;
    return std::pair(a.sm, a.scope) > std::pair(b.sm, b.scope);
  });
  const auto alike = [](const auto& a, const auto& b) { return a.is_ptx == b.is_ptx; };
  targets.erase(std::unique(targets.begin(), targets.end(), alike), targets.end());
  return targets;
}

// A program may have an image of its own for exactly this chip.
std::string embedded_image(const PortableProgram& program, const CudaTarget& usual, int device_sm) {
  for (const CudaTarget& target : {CudaTarget{device_sm, usual.is_ptx, CudaTarget::Scope::exact}, usual}) {
    for (const Resource& image : embedded_cuda_images()) {
      if (image.name == program.name + "." + target.name()) return std::string(image.bytes);
    }
  }
  throw Error(Failure::unsupported, formatted("this build does not embed {} for {}", program.name, usual.name()));
}

}  // namespace

std::vector<CudaCode> embedded_cuda_code(int device_sm) {
  if (environment_variable("RIGFIT_CUDA_KERNELS") == "nvrtc") return {};
  std::vector<CudaTarget> targets;
  const std::string stem = PortableProgram::holding(KernelId::count).name + ".";
  for (const Resource& image : embedded_cuda_images()) {
    if (!image.name.starts_with(stem)) continue;
    if (const auto target = CudaTarget::parse(image.name.substr(stem.size()))) targets.push_back(*target);
  }
  std::vector<CudaCode> code;
  for (const CudaTarget& target : best_targets(targets, device_sm)) {
    code.push_back({formatted("embedded {} for {}", target.is_ptx ? "PTX" : "cubin", target.name()),
                    [=](const PortableProgram& program) { return embedded_image(program, target, device_sm); }});
  }
  return code;
}

std::vector<NvrtcWay> nvrtc_ways(int device_sm, int driver_cuda, Strings& refusals) {
  std::vector<NvrtcWay> ways;
  for (const std::string& candidate : cuda_libraries_for_driver("nvrtc", driver_cuda)) {
    try {
      const nvrtc::Compiler compiler{Library({candidate})};
      std::vector<CudaTarget> targets;
      for (const int sm : compiler.architectures()) {
        targets.push_back({.sm = sm});
        targets.push_back({.sm = sm, .is_ptx = true});
        // wgmma, tcgen05 and the block-scaled instructions need a target for exactly that chip.
        if (sm >= 90) targets.push_back({.sm = sm, .scope = CudaTarget::Scope::exact});
      }
      for (const CudaTarget& target : best_targets(targets, device_sm)) ways.push_back({compiler, target});
    } catch (const Error& error) {
      if (error.failure() != Failure::absent) add_once(refusals, error.what());
    }
  }
  return ways;
}

std::vector<CudaCode> compiled_cuda_code(int device_sm, int driver_cuda, Strings& refusals) {
  std::vector<CudaCode> code;
  for (const NvrtcWay& way : nvrtc_ways(device_sm, driver_cuda, refusals)) {
    code.push_back({formatted("NVRTC {} for {}", way.compiler.version(), way.target.name()),
                    [way](const PortableProgram& program) {
                      return way.compiler.compile(source_with_prelude(program), program.definitions, way.target.name());
                    }});
  }
  return code;
}

}  // namespace rigfit
