#pragma once

#include "operations/core/options.hpp"
#include "operations/core/session.hpp"

// The machine that an operation is about: the caller's record, a file, the saved host, or a new probe.
namespace rigfit::operations {

struct HostChoice {
  std::optional<RecordSource> file;
  std::optional<double> timeout_seconds;
  std::optional<std::string> sysroot;
  bool no_gpu = false;
  bool fresh = false;
  bool raw = false;
  bool video = false;
  std::string worker;
  bool in_process = false;
};

Options options_of(HostChoice& choice);  // without `fresh`, `raw` and `video`
Option fresh_option(HostChoice& choice);

struct Machine {
  Host host;
  std::vector<Measurement> measurements;  // of a profile
  std::optional<HostChoice> probed_by;    // empty when it came from a file
  bool was_saved = false;                 // so it lacks what changes by the second, such as free memory

  // Empty for a machine from a file, and for a user with no home.
  [[nodiscard]] std::optional<std::string> store_folder() const;
  [[nodiscard]] std::vector<Measurement> figures(Strings& warnings) const;  // its own, else the stored ones
  [[nodiscard]] WorkerSetup worker(Session& session) const;                 // for anything but probing
};

// The saved host serves while nothing has changed, and a new probe is saved.
SharedMachine find_machine(const HostChoice& choice, Session& session);

// The same machine with its free memory and load of this moment. One from a file stays as it is.
SharedMachine probed_again(const SharedMachine& machine, Session& session);

// For work on the devices, so never the saved host. `work` completes "a host from a file cannot be ...".
SharedMachine live_machine(const HostChoice& choice, Session& session, const char* work);

// Throws Error for a user with no home.
std::string required_store_folder();

}  // namespace rigfit::operations
