#pragma once

#include "base/error.hpp"
#include "expr/expression.hpp"
#include "tune/kernel/candidate.hpp"

// An array's elements, as the job gives them.
namespace rigfit::tune {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

Bytes bytes_of(const Contents& contents, Number type, int64_t count);

// Throws InputError unless it is an expression in the index `i` that gives a number for the first element.
void require_element_formula(const std::string& formula, const Place& place);

// Integers are rounded down.
void put_number(Number type, Bytes& bytes, size_t index, double number);

// Whether every bit is set, as in the guard zones and in a buffer without a fill. That is a NaN in most float types.
bool is_poison(ByteView bytes);

struct FloatLimits {
  double epsilon;
  double min_normal;
  double max;
};
FloatLimits limits_of(Number type);

}  // namespace rigfit::tune
