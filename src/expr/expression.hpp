#pragma once

#include <memory>

#include "base/error.hpp"
#include "expr/syntax.hpp"

namespace rigfit {

// Where something was written.
struct Place {
  std::string file;
  int line = 0;

  [[nodiscard]] InputError error(const std::string& cause) const { return {line, cause, file}; }
};

// A formula in Python's syntax, parsed once. Every fault is an InputError with its place and column.
class Expression {
 public:
  Expression(std::string source, const expr::Names& names, Place place);

  [[nodiscard]] Expression written_at(Place place) const;  // the same formula, not parsed again

  [[nodiscard]] Value value(expr::Scope& scope) const;                // null when unknown
  [[nodiscard]] std::optional<bool> holds(expr::Scope& scope) const;  // empty when unknown

  // The clause that is false or unknown, with the values in it: "sm >= 90 is false: sm is 89".
  // `describe_model` words the device's name for model().
  [[nodiscard]] std::string explain(expr::Scope& scope, const std::string& describe_model) const;

  void visit(const std::function<void(const expr::Node&)>& visitor) const;
  [[nodiscard]] const expr::Node& root() const { return parsed_->root; }
  [[nodiscard]] const Place& place() const { return place_; }

 private:
  struct Parsed {
    std::string source;
    expr::Node root;
  };

  Expression(std::shared_ptr<const Parsed> parsed, Place place)
      : parsed_(std::move(parsed)), place_(std::move(place)) {}

  const Value& evaluate(const expr::Node& node, expr::Scope& scope, Value& scratch) const;
  [[nodiscard]] InputError error(const expr::Fault& fault) const;
  [[nodiscard]] std::string text_of(const expr::Node& node) const;

  std::shared_ptr<const Parsed> parsed_;
  Place place_;
};

}  // namespace rigfit
