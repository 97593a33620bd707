#pragma once

#include <map>

#include "backends/executor.hpp"
#include "tune/kernel/contents.hpp"

namespace rigfit::tune {

using SharedBytes = std::shared_ptr<const Bytes>;

// A kernel wrote outside its buffers, and so may have harmed more than the guard zone.
class StrayWrite : public Error {
 public:
  explicit StrayWrite(const std::string& message) : Error(Failure::wrong_result, message) {}
};

// A kernel's buffer between two guard zones. Those and unfilled elements hold poison, so a stray read spoils the result
// too.
class Operand {
 public:
  Operand(Executor& executor, const Argument& argument);

  [[nodiscard]] bool serves(const Argument& argument) const;
  [[nodiscard]] KernelArgument as_argument() const;
  [[nodiscard]] bool holds(const SharedBytes& contents) const { return contents == loaded_; }
  const SharedBytes& given();  // its contents as the job says

  void load(const SharedBytes& contents);  // before a launch; writes only what may differ
  void keep() { is_checked_ = false; }     // in place of that
  // The view holds until the next call. Throws StrayWrite, or Failure::wrong_result if an input was written to.
  ByteView read_and_check();

 private:
  Argument argument_;
  std::unique_ptr<Buffer> buffer_;
  SharedBytes given_;
  SharedBytes loaded_;
  Bytes seen_;               // with the guard zones
  bool is_checked_ = false;  // since the last launch
};

// All the arguments of a launch.
class Operands {
 public:
  using Inputs = std::vector<SharedBytes>;  // by argument; null for what the job gives
  using Outputs = std::map<size_t, ByteView>;

  // Keeps the buffers that still serve, and shares those of `lender` that do.
  void fit(Executor& executor, const Candidate& candidate, const Operands* lender = nullptr);

  [[nodiscard]] const std::vector<Argument>& arguments() const { return arguments_; }
  [[nodiscard]] const Dispatch& dispatch() const { return dispatch_; }
  [[nodiscard]] int64_t bytes() const;
  const SharedBytes& given(size_t position) { return buffers_[position]->given(); }

  // Restores the outputs and the scratch too. With `keeps_outputs`, outputs without a fill stay as they are.
  void load(const Inputs& inputs, bool keeps_outputs = false);
  Outputs read_and_check();
  // Meanwhile, inputs are neither written again nor read. Harm to them stays, and the next check finds it.
  void leave_inputs_alone(bool leaves) { leaves_inputs_ = leaves; }

 private:
  std::vector<Argument> arguments_;
  std::vector<std::shared_ptr<Operand>> buffers_;  // by argument; null for the others
  Dispatch dispatch_;
  bool leaves_inputs_ = false;
};

}  // namespace rigfit::tune
