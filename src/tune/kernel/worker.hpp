#pragma once

#include "isolation/worker.hpp"
#include "tune/kernel/candidate.hpp"

// The child's side of a kernel job. It answers once for opening the device. For each order it then answers
// when the kernel is compiled, whenever it turns to another kind of inputs, and when it has run.
namespace rigfit::tune {

enum class CacheState { warm, cold };
constexpr auto enum_names(CacheState /*tag*/) { return std::array{"warm", "cold"}; }

struct KernelSetup {
  Device device;
  Device cpu;
  Backend backend = Backend::cpu;
  CacheState cache = CacheState::warm;
};

struct KernelOrder {
  Candidate candidate;
  bool is_reference = false;  // its outputs are kept, and it is not timed
  std::optional<double> best;
  std::vector<KernelSource> upcoming;
  bool tries_unusual_inputs = true;
  std::vector<InputKind> left_out;  // with a reference
};

struct KernelReport {
  std::optional<Trial> trial;  // once there is an outcome
  std::string bad_input;       // the job is at fault, whatever the configuration
  std::string machine_failure;
  bool needs_restart = false;
  bool host_timed = false;
  bool was_busy = false;                   // other programs took much of the CPUs that the kernel ran on
  Strings warnings;                        // about a reference
  InputKind inputs = InputKind::ordinary;  // of the launches that follow
};

void describe(Fields& fields, KernelSetup& setup);
void describe(Fields& fields, KernelOrder& order);
void describe(Fields& fields, KernelReport& report);

void serve_kernel(const Value& request, const SendMessage& send, const ReceiveMessage& receive);

}  // namespace rigfit::tune
