#pragma once

#include "tune/kernel/reference.hpp"

namespace rigfit::tune {

// Decides whether a kernel's launches are right. Its checks throw Failure::wrong_result, or StrayWrite.
class KernelGate {
 public:
  // Is told the kind of the inputs before they are used, so that a crash or a hang can be put down to them.
  using Announce = std::function<void(InputKind)>;

  KernelGate(Executor& executor, Announce announce) : executor_(executor), announce_(std::move(announce)) {}

  // Runs it on fresh inputs of each kind that is not left out, and keeps the answers. Gives warnings about it.
  Strings adopt_reference(std::unique_ptr<Kernel> kernel, const Candidate& candidate,
                          const std::vector<InputKind>& left_out);
  const Operands* reference_operands() { return reference_ ? &reference_->operands() : nullptr; }

  // The kernel is bound to the operands.
  void check_ordinary(Kernel& kernel, Operands& operands);
  void check_unusual(Kernel& kernel, Operands& operands);

  // Before and after a timed launch. Neighbouring turns have different inputs.
  void load_turn(Operands& operands, size_t turn);
  void check_turn(Operands& operands, size_t turn);

 private:
  InputSet& set_of_turn(size_t turn) { return ordinary_.empty() ? given_ : ordinary_[turn % ordinary_.size()]; }
  [[nodiscard]] Circumstances circumstances(const InputSet& set, const std::vector<Argument>& arguments,
                                            size_t position) const;
  void derive_tolerances(InputSet& set, const std::vector<Argument>& arguments) const;
  void answer(InputSet& set);
  void read_expectations(const std::vector<Argument>& arguments);
  void widen(InputSet& set);
  void compare(InputSet& set, Operands& operands);
  void launch_and_compare(Kernel& kernel, Operands& operands, InputSet& set, bool keeps_outputs = false);

  Executor& executor_;
  Announce announce_;
  std::optional<ReferenceKernel> reference_;
  InputSet given_;
  bool uses_given_ = true;
  std::vector<InputSet> ordinary_;
  std::vector<InputSet> unusual_;
  std::optional<std::map<size_t, double>> counted_terms_;
  std::map<size_t, double> sizes_with_both_signs_;  // by output
  bool ignores_old_outputs_ = true;                 // whether the reference does, and so every candidate must
};

}  // namespace rigfit::tune
