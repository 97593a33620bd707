#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "base/value.hpp"

namespace rigfit {

// A list of values, or an arithmetic range that is never written out.
class Domain {
 public:
  static constexpr int64_t absent = -1;  // the position of a parameter that does not exist in a configuration

  explicit Domain(Value::Array values = {});
  Domain(const Value& from, const Value& to, const Value& step);  // throws InputError

  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] Value at(int64_t position) const;
  [[nodiscard]] std::optional<int64_t> position_of(const Value& value) const;
  [[nodiscard]] bool is_ordered() const { return ordered_; }
  [[nodiscard]] float coordinate(int64_t position) const;  // its rank by size, from 0 to 1
  // The least and the greatest, when all values are positive integers.
  [[nodiscard]] std::optional<std::pair<int64_t, int64_t>> size_bounds() const { return size_bounds_; }

 private:
  Value::Array values_;
  std::vector<int64_t> ranks_;
  std::optional<std::pair<int64_t, int64_t>> size_bounds_;
  Value from_;
  Value step_;
  int64_t size_ = 0;
  bool ordered_ = true;
};

// The parameters of a job's [space], each with what the job says of it. Other tables only group:
// `training.batch = [1, 2]` is the parameter "training.batch".
Value::Object parameters_in(const Value& space);

// Of a parameter that is given by `from`, `to` and perhaps `step` or `factor`. Throws InputError.
Domain range_of(const Value& parameter);

// Without the error of a few multiplications: 0.3, not 0.30000000000000004.
double as_people_write(double number);

}  // namespace rigfit
