#pragma once

#include <map>

#include "base/random.hpp"
#include "expr/expression.hpp"
#include "model/domain.hpp"

namespace rigfit::tune {

// For each parameter, the position of its value, or `absent`.
using Point = std::vector<int64_t>;
inline constexpr int64_t absent = Domain::absent;

struct Parameter {
  std::string name;
  Domain domain;
  std::optional<Expression> when;  // over the parameters before it
};

// The configurations that may be tried.
class Space {
 public:
  // The surrogate keeps 1 KiB for each listed point, and passes over them all for each trial.
  static constexpr int64_t max_listed = 50'000;
  static constexpr expr::Slot first_parameter_slot = expr::Slot{1} << 48;

  [[nodiscard]] Value config_at(const Point& point) const;
  [[nodiscard]] Value first_config() const;  // of each parameter's first value, or else any that is valid
  [[nodiscard]] std::optional<Point> point_of(const Value& config) const;  // empty when it is not in the space

  // Makes absent what does not exist, and draws what has come to exist. False when a constraint fails.
  bool repair(Point& point, Random& random) const;
  [[nodiscard]] std::optional<Point> draw(Random& random, int64_t attempts) const;
  // Tries much harder than `draw`, and always gives the same.
  [[nodiscard]] std::optional<Point> any_point() const;

  // Every valid point, unless there are too many to list.
  [[nodiscard]] std::optional<std::vector<Point>> list() const;

  // Throws InputError when there is no valid point, naming the constraint at fault where one is.
  void require_satisfiable() const;

  std::vector<Parameter> parameters;
  std::vector<Expression> constraints;
  expr::Scope* outer = nullptr;            // the device's facts and the context
  std::optional<std::vector<Point>> rows;  // of a replay table: nothing else is valid

 private:
  class Scope;

  [[nodiscard]] bool exists(size_t parameter, Scope& scope) const;
  [[nodiscard]] bool allows(Scope& scope) const;
  [[nodiscard]] std::optional<Point> search_for_point(int64_t attempts) const;
  bool extend(Point& point, size_t parameter, Scope& scope, std::vector<Point>& found, int64_t& steps_left) const;
};

}  // namespace rigfit::tune
