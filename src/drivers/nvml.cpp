#include "drivers/nvml.hpp"

#include "platform/conventions.hpp"
#include "platform/system.hpp"

namespace rigfit::nvml {

Started start() {
  Strings candidates = nvidia_library_candidates("libnvidia-ml.so.1");
  // Windows drivers that are not of the DCH kind keep it outside the system's folder.
  if (const auto programs = environment_variable("ProgramW6432"); programs && is_absolute(*programs))
    candidates.push_back(with_forward_slashes(*programs) + "/NVIDIA Corporation/NVSMI/libnvidia-ml.so.1");
  return first_that_starts(candidates, [](Library library) {
    Api api(std::move(library));
    const Result status = api.nvmlInit_v2();
    return Started{std::move(api), status};
  });
}

}  // namespace rigfit::nvml
