#pragma once

#include "base/random.hpp"
#include "tune/kernel/input_set.hpp"

namespace rigfit::tune {

// The kernel whose answers count as right. It tells which inputs have an answer, and how exact that can be.
class ReferenceKernel {
 public:
  ReferenceKernel(Executor& executor, std::unique_ptr<Kernel> kernel, const Candidate& candidate);

  Operands& operands() { return operands_; }
  Kernel& kernel() { return *kernel_; }
  Operands::Outputs run(InputSet& set);

  InputSet ordinary_set();
  // With the most extreme values of that kind on which the answers stay finite, if there are any. Signed ones must be
  // asked for first, as the other kinds keep their signs. `ordinary` has its expected outputs.
  std::optional<InputSet> unusual_set(InputKind kind, const InputSet& ordinary);

  // By output: about how many terms are summed into an element. Empty, like the next, if no input can be nudged.
  std::map<size_t, double> count_terms(InputSet& set);

  struct Movement {
    double nudge = 0;
    double input_size = 1;
    std::map<size_t, std::vector<double>> farthest;  // by output, for each element
  };
  // How far the outputs move when the inputs are nudged at random by that share, or by as little as their types allow.
  Movement movement(InputSet& set, double share);
  // By output and element: about how far rounding has carried it, if it is a sum. Otherwise it means nothing.
  std::map<size_t, std::vector<double>> drift(InputSet& set);

 private:
  Operands::Outputs run(const Operands::Inputs& inputs);
  Operands::Outputs run_nudged(InputSet& set, const Nudge& nudge);
  std::map<size_t, Bytes> answers_to(InputSet& set);
  const Bytes& contents(InputSet& set, size_t position);
  [[nodiscard]] bool has_room(const std::map<size_t, Bytes>& answers, const InputSet& ordinary) const;
  bool rests_on_ties(const InputSet& set);
  bool works_element_by_element(int64_t count);
  bool may_hold_indices(size_t position);
  std::optional<InputSet> tried(InputKind kind, const std::vector<Draw>& draws, const InputSet& ordinary);

  Executor& executor_;
  Operands operands_;
  std::unique_ptr<Kernel> kernel_;  // goes before its buffers
  Random random_;
  std::vector<size_t> nudgeable_;  // arguments
  double least_nudge_ = 0;
  std::vector<Draw> signed_draws_;
  std::optional<bool> is_elementwise_;
};

}  // namespace rigfit::tune
