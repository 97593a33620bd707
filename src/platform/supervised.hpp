#pragma once

#include <array>

#include "platform/captured.hpp"
#include "platform/process.hpp"

// For a supervising worker, which runs a trial's programs and outlives them all.
namespace rigfit {

// Makes this process the parent of every orphan below it, and lets it survive its own parent in order to clean up.
void become_supervisor();
bool parent_has_gone();
bool supervisor_was_told_to_stop();  // as when a batch system signals every process of a job

// Also those that left their process group or session.
void kill_descendants();
double cpu_seconds_of_ended_descendants();
int64_t peak_memory_of_ended_descendants();  // in bytes, of the one process that used the most

int free_loopback_port();

// A program in a process group of its own, with pipes for its output.
class Supervised {
 public:
  // Throws Failure::absent when it cannot be started.
  Supervised(const Strings& arguments, const EnvironmentChanges& environment, const std::string& folder,
             const std::string& input_file = "/dev/null");

  // Waits up to `seconds` for output or the end of any of them.
  static void watch(const std::vector<Supervised*>& programs, double seconds);

  std::optional<Exit> exit;
  bool was_stopped = false;  // by a signal, for a while
  double started = 0;
  double ended = 0;
  std::array<Captured, 2> output;  // standard output, then standard error

 private:
  bool drain(size_t stream);

  int id_ = 0;
  Descriptor ending_;  // readable once it has ended, on kernels from 5.3
  std::array<Descriptor, 2> pipes_;
};

}  // namespace rigfit
