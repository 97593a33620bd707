#pragma once

#include "backends/executor.hpp"
#include "tune/kernel/candidate.hpp"

namespace rigfit::tune {

using Bytes = std::vector<std::byte>;

Bytes bytes_of(const Contents& contents, Number type, int64_t count);

// Empty when every element is within the argument's tolerance.
std::optional<std::string> difference(const Argument& argument, const Bytes& found, const Bytes& expected);

// The elements that are NaN, or still hold the ones that an unfilled buffer starts with.
int64_t count_undefined(const Argument& argument, const Bytes& found);

// A kernel wrote outside its buffers, and so may have harmed more than the guard zone.
class StrayWrite : public Error {
 public:
  explicit StrayWrite(const std::string& message) : Error(Failure::wrong_result, message) {}
};

// A kernel's buffer between two guard zones. Those and unfilled elements hold ones, a NaN in every float type, so a
// stray read spoils the result too.
class Operand {
 public:
  Operand(Executor& executor, const Argument& argument);

  [[nodiscard]] bool serves(const Argument& argument) const;
  [[nodiscard]] KernelArgument as_argument() const;

  void reset();            // writes only what may have changed
  Bytes read_and_check();  // throws StrayWrite, or Failure::wrong_result if an input was written to
  void distrust() { is_intact_ = false; }

 private:
  Argument argument_;
  Bytes initial_;  // with the guard zones
  std::unique_ptr<Buffer> buffer_;
  bool is_intact_ = false;
};

}  // namespace rigfit::tune
