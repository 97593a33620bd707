#pragma once

#include "isolation/worker.hpp"
#include "measure/bench.hpp"
#include "measure/gemm/problem.hpp"

namespace rigfit {

// What one worker is asked to measure. It answers once for opening the device, then once for each GEMM problem, or,
// if there is none, for each Step that it is sent.
struct Assignment {
  Device device;
  Device cpu;
  Backend backend = Backend::cpu;
  double seconds_each = 0;  // for one figure
  Scope scope;
  std::vector<gemm::Problem> problems;
  std::vector<Measurement> yardsticks;  // this run's peaks and bandwidth
  double problems_seconds = 0;          // for all of them, from the worker's start
  double most_seconds_per_problem = 0;  // unless it cannot do with less
  double first_figure_seconds = 0;      // from the worker's start: how long they may go on while there is no figure
};

// One round of one benchmark.
struct Step {
  std::string benchmark;
  double seconds_each = 0;
  bool starts_round = false;  // and so takes fresh buffers
};

// What ended a step.
struct StepFailure {
  SkipCause cause = SkipCause::failed;
  std::string reason;
};

struct Answer {
  Findings findings;
  std::optional<StepFailure> failure;  // of what is not among the findings
  bool needs_restart = false;          // the driver's state is suspect, and the worker has stopped
};

void describe(Fields& fields, Scope& scope);
void describe(Fields& fields, Assignment& assignment);
void describe(Fields& fields, Step& step);
void describe(Fields& fields, StepFailure& failure);
void describe(Fields& fields, Answer& answer);

// The worker's side.
void serve_measure(const Value& request, const SendMessage& send, const ReceiveMessage& receive);

}  // namespace rigfit
