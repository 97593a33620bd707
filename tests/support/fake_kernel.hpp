#pragma once

#include <cstring>
#include <functional>

#include "backends/executor.hpp"

namespace rigfit::test {

// Hands each of its launches to a function, in the short form of the built-in kernels.
class FakeKernel final : public Kernel {
 public:
  explicit FakeKernel(std::function<void(Launch)> run) : run_(std::move(run)) {}

  void bind(const Dispatch& dispatch) override {
    bound_ = {.groups = dispatch.grid[0]};
    for (const KernelArgument& argument : dispatch.arguments) {
      if (argument.buffer != nullptr) {
        bound_.buffers.push_back(argument.buffer);
      } else {
        std::memcpy(&bound_.scalars.emplace_back(), argument.value.data(), sizeof(uint32_t));
      }
    }
  }

  void launch() override { run_(bound_); }

 private:
  std::function<void(Launch)> run_;
  Launch bound_;
};

}  // namespace rigfit::test
