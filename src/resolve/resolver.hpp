#pragma once

#include <memory>

#include "resolve/resolution.hpp"

namespace rigfit {

// What the caller passes; any other context key has its default.
using Context = Value::Object;

// Answers for one policy on one device, from any thread. It must outlive its resolutions.
class Resolver {
 public:
  Resolver(Policy policy, Facts facts) : binding_(std::move(policy), std::move(facts)) {}

  // Throws InputError on an undeclared key, a value of another type, or a fault in a formula.
  [[nodiscard]] std::unique_ptr<const Resolution> resolve(const Context& context) const;

  // From KEY=VALUE texts, each read as the type of its default.
  [[nodiscard]] Context parse_context(const Strings& pairs) const;

  [[nodiscard]] const Policy& policy() const { return binding_.policy; }
  [[nodiscard]] const Facts& facts() const { return binding_.facts; }

 private:
  [[nodiscard]] size_t position_of(const std::string& key) const;

  Binding binding_;
};

// Splits KEY=VALUE at its first '='. Throws InputError without one.
std::pair<std::string, std::string> key_and_value(const std::string& pair, const std::string& flag);

}  // namespace rigfit
