#include "drivers/cuda.hpp"

namespace rigfit::cuda {

int Driver::attribute(int which, Ordinal device) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, which, device), "read a device attribute");
  return value;
}

Started start_driver() {
  // Never the unversioned name: that may be the toolkit's link-time stub.
  return first_that_starts(
      nvidia_library_candidates("libcuda.so.1"),
      [](Library library) {
        Driver driver(std::move(library));
        const Result status = driver.cuInit(0);
        return Started{std::move(driver), status};
      },
      {CUDA_ERROR_STUB_LIBRARY,
       CUDA_ERROR_SYSTEM_DRIVER_MISMATCH});  // applications will load that copy, whatever else there is
}

}  // namespace rigfit::cuda
