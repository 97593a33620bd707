#include "platform/near_device.hpp"

namespace rigfit {

// A device's node is not read on Windows, so the thread stays where it is.
NearDevice::NearDevice(const Sysroot& /*root*/, const std::string& /*pci_address*/) {}
NearDevice::~NearDevice() = default;

}  // namespace rigfit
