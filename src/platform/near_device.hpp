#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/sysroot.hpp"

namespace rigfit {

// Keeps the calling thread, and so the memory that it first touches, on the NUMA node of a PCI device while it lives.
class NearDevice {
 public:
  NearDevice(const Sysroot& root, const std::string& pci_address);
  NearDevice(const NearDevice&) = delete;
  NearDevice& operator=(const NearDevice&) = delete;
  ~NearDevice();

  // Empty where the thread was left alone: all of its CPUs are near, or none is, or the OS does not tell.
  [[nodiscard]] std::optional<int64_t> node() const { return node_; }

 private:
  std::optional<int64_t> node_;
  std::vector<int> earlier_cpus_;
};

}  // namespace rigfit
