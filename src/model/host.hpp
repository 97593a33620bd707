#pragma once

#include "model/device.hpp"
#include "model/record.hpp"

namespace rigfit {

struct BackendState {
  Status status = Status::ok;
  std::string reason;
  std::string library;  // the file that was loaded
  std::string driver_version;
  std::string driver_cuda;  // the newest CUDA that the driver runs; not a toolkit
  std::string api_version;
  std::optional<int64_t> error_code;  // the vendor's own, from a failed start
  std::optional<Strings> toolkits;    // the versions of the runtime libraries that really load
};

struct Toolchain {
  std::string name;
  std::string version;
  std::string path;
  std::string problem;  // set when it is there but does not load
};

enum class NodeAccess { ok, missing, denied };
constexpr auto enum_names(NodeAccess /*tag*/) { return std::array{"ok", "missing", "denied"}; }

struct Host {
  Stamp stamp;
  std::string os;
  std::string arch;
  std::string target_triple;
  std::string kernel;
  std::string glibc;
  std::optional<bool> container;
  std::optional<bool> wsl;
  std::optional<int64_t> memory_bytes;
  std::optional<int64_t> memory_limit_bytes;  // a cgroup's, where it is lower
  std::string fingerprint;
  std::map<Backend, BackendState> backends;
  std::vector<Device> devices;
  std::vector<Toolchain> toolchains;
  std::map<std::string, BackendState> sources;     // those that are not back ends, such as NVML and KFD
  std::map<std::string, std::string> environment;  // the masks and overrides that were set
  std::map<std::string, NodeAccess> device_nodes;
  std::optional<bool> drivers_loaded;  // false after --no-gpu or --sysroot
  Value unknown;                       // the back ends and devices that only a later release knows

  // A back end that is not listed is absent, except the CPU.
  [[nodiscard]] BackendState state(Backend backend) const;
  [[nodiscard]] bool can_use(const Device& device, Backend backend) const;
  [[nodiscard]] std::vector<Backend> usable_backends(const Device& device) const;  // the best first

  // Of the driver behind a device's API; empty when unknown.
  [[nodiscard]] std::string driver_version(const Device& device, Backend backend) const;

  // Among GPUs with a working API: unmasked first, then discrete, then the most memory, then the first listed. Else the
  // CPU.
  [[nodiscard]] const Device& default_device() const;
  [[nodiscard]] const Device& cpu() const;
  [[nodiscard]] const Device* find(std::string_view id) const;

  // By position or id. Throws InputError with the nearest valid choice.
  [[nodiscard]] const Device& pick(std::string_view choice) const;
};

// Whether `a` makes a better default device than `b`.
bool is_better_default(const Device& a, const Device& b);

void describe(Fields& fields, BackendState& state);
void describe(Fields& fields, Toolchain& toolchain);
void describe(Fields& fields, Host& host);

// The usual spelling of an OS or a CPU architecture: "Darwin" is "macos", "arm64" is "aarch64".
std::string canonical_platform(std::string_view name);

// Reads a host, or the host of a profile, and puts the names that people write into their usual spelling.
Host host_from(const Value& file);

}  // namespace rigfit
