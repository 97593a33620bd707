#pragma once

#include "tune/kernel/draw.hpp"
#include "tune/kernel/operand.hpp"
#include "tune/kernel/tolerance.hpp"

namespace rigfit::tune {

// The inputs of one launch, and what its outputs should be.
struct InputSet {
  struct Expected {
    Bytes bytes;
    OutputTolerance tolerance;
    Bytes accepted;  // the last other answer that passed, since comparing bytes is much quicker
  };

  InputKind kind = InputKind::given;
  std::vector<Draw> draws;  // by argument, or none
  std::map<size_t, Expected> expected;
  bool has_spread = false;
  Operands::Inputs drawn;

  const Operands::Inputs& inputs_for(const std::vector<Argument>& arguments) {
    drawn.resize(arguments.size());
    for (size_t i = 0; i < draws.size(); ++i) {
      const Argument& argument = arguments[i];
      if (draws[i].kind != InputKind::given && (!drawn[i] || std::ssize(*drawn[i]) != argument.bytes()))
        drawn[i] = std::make_shared<const Bytes>(bytes_of(draws[i], argument.type, argument.count));
    }
    return drawn;
  }
};

}  // namespace rigfit::tune
