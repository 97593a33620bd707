#include <algorithm>
#include <cmath>
#include <limits>

#include "base/format.hpp"
#include "expr/operations.hpp"

namespace rigfit::expr {
namespace {

constexpr size_t max_sequence = 65536;  // so that `'x' * n` in a file cannot exhaust the memory
constexpr int64_t lowest = std::numeric_limits<int64_t>::min();

[[noreturn]] void overflow() { throw Fault{"overflow: the result does not fit in 64 bits"}; }
[[noreturn]] void zero_division() { throw Fault{"division by zero"}; }

bool is_whole(const Value& value) { return value.is_integer() || value.is_bool(); }

int64_t whole(const Value& value) {
  if (!is_whole(value)) throw Fault{formatted("expected an integer, found {}", value.type_name())};
  return value.is_bool() ? static_cast<int64_t>(value.flag()) : value.integer();
}

double real(const Value& value) {
  if (!value.is_number() && !value.is_bool()) throw Fault{formatted("expected a number, found {}", value.type_name())};
  return value.is_bool() ? static_cast<double>(value.flag()) : value.number();
}

double finite(double result) {
  if (std::isnan(result)) throw Fault{"the result is not a real number"};
  if (std::isinf(result)) overflow();
  return result;
}

int64_t to_integer(double rounded) {
  if (rounded < -0x1p63 || rounded >= 0x1p63) overflow();
  return static_cast<int64_t>(rounded);
}

int64_t product(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) overflow();
  return result;
}

// The remainder takes the divisor's sign.
int64_t remainder_of(int64_t a, int64_t b) {
  if (b == 0) zero_division();
  const int64_t rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t floor_quotient(int64_t a, int64_t b) {
  if (b == 0) zero_division();
  if (a == lowest && b == -1) overflow();
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

int64_t power_of(int64_t base, int64_t exponent) {
  if (base >= -1 && base <= 1) exponent = exponent == 0 ? 0 : 2 - exponent % 2;  // any other base overflows soon
  int64_t result = 1;
  for (; exponent > 0; --exponent) result = product(result, base);
  return result;
}

int64_t shifted(Op op, int64_t value, int64_t count) {
  if (count < 0) throw Fault{"a negative shift"};
  if (op == Op::shift_right) return value >> std::min<int64_t>(count, 63);
  for (; count > 0 && value != 0; --count) value = product(value, 2);
  return value;
}

Value on_reals(Op op, double a, double b) {
  if (op == Op::add || op == Op::subtract || op == Op::multiply)
    return finite(op == Op::add ? a + b : op == Op::subtract ? a - b : a * b);
  if (op == Op::power ? a == 0 && b < 0 : b == 0) zero_division();
  if (op == Op::power) return finite(std::pow(a, b));
  if (op == Op::divide) return finite(a / b);
  if (op == Op::ceil_div) return to_integer(std::ceil(a / b));
  const double rest = std::fmod(a, b);
  const bool other_sign = rest != 0 && (rest < 0) != (b < 0);
  if (op == Op::modulo) return other_sign ? rest + b : rest;
  return finite(std::round((a - rest) / b) - (other_sign ? 1 : 0));
}

Value on_integers(Op op, int64_t a, int64_t b) {
  int64_t result = 0;
  switch (op) {
    case Op::add:
    case Op::subtract:
      if (op == Op::add ? __builtin_add_overflow(a, b, &result) : __builtin_sub_overflow(a, b, &result)) overflow();
      return result;
    case Op::multiply: return product(a, b);
    case Op::floor_divide: return floor_quotient(a, b);
    case Op::modulo: return remainder_of(a, b);
    case Op::ceil_div: return floor_quotient(a, b) + (remainder_of(a, b) != 0 ? 1 : 0);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shift_left:
    case Op::shift_right: return shifted(op, a, b);
    case Op::power:
      if (b >= 0) return power_of(a, b);
      [[fallthrough]];
    default: return on_reals(op, static_cast<double>(a), static_cast<double>(b));
  }
}

size_t weight(const Value& value) {
  if (!value.is_array()) return value.is_text() ? value.text().size() : 0;
  size_t total = value.items().size();
  for (const Value& item : value.items()) total += weight(item);
  return total;
}

// `first`, then `times` copies of `second`.
Value joined(Value first, const Value& second, int64_t times) {
  const size_t each = weight(second);
  if (each == 0 || times <= 0) return first;
  if (static_cast<size_t>(times) > max_sequence || weight(first) + each * static_cast<size_t>(times) > max_sequence) {
    throw Fault{formatted("the result is longer than {}", max_sequence)};
  }
  std::string text = first.is_text() ? first.text() : "";
  for (; times > 0; --times) {
    if (second.is_text()) text += second.text();
    if (second.is_array()) first.items().insert(first.items().end(), second.items().begin(), second.items().end());
  }
  return first.is_text() ? Value(std::move(text)) : std::move(first);
}

Value item_at(const Value& list, int64_t index) {
  if (!list.is_array()) throw Fault{formatted("only a list has items, not {}", list.type_name())};
  const int64_t size = std::ssize(list.items());
  if (index < -size || index >= size) throw Fault{formatted("a list of {} has no item {}", size, index)};
  return list.items()[static_cast<size_t>(index < 0 ? index + size : index)];
}

// Halves go to the even neighbour.
Value rounded(const Value& value, int64_t digits) {
  if (digits >= 0)
    return is_whole(value) ? Value(whole(value))
                           : *parse_number(formatted("{:.{}f}", real(value), std::min<int64_t>(digits, 330)));
  const long double step = std::pow(10.0L, static_cast<long double>(-std::max<int64_t>(digits, -310)));
  const long double result =
      std::nearbyint((is_whole(value) ? static_cast<long double>(whole(value)) : real(value)) / step) * step;
  if (!is_whole(value)) return finite(static_cast<double>(result));
  if (std::abs(result) >= 0x1p63L) overflow();
  return static_cast<int64_t>(result);
}

Value in_lower_case(const Value& value) {
  if (value.is_text()) return lowercase(value.text()) == "rocm" ? "hip" : lowercase(value.text());
  Value folded = value;
  if (folded.is_array()) {
    for (Value& item : folded.items()) item = in_lower_case(item);
  }
  return folded;
}

const std::string& text_of(const Value& value) {
  if (!value.is_text()) throw Fault{formatted("expected text, found {}", value.type_name())};
  return value.text();
}

}  // namespace

std::string spaced_words(std::string_view name) {
  std::string letters = lowercase(name);
  std::replace_if(
      letters.begin(), letters.end(), [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  return " " + join(words(letters), " ") + " ";
}

Value unary(Op op, const Value& operand) {
  switch (op) {
    case Op::logical_not: return !is_truthy(operand);
    case Op::fold_case: return in_lower_case(operand);
    case Op::spaced_words: return spaced_words(text_of(operand));
    case Op::invert: return ~whole(operand);
    case Op::negate: return is_whole(operand) ? on_integers(Op::subtract, 0, whole(operand)) : -real(operand);
    case Op::abs: return unary(real(operand) < 0 ? Op::negate : Op::plus, operand);
    case Op::plus: return is_whole(operand) ? Value(whole(operand)) : real(operand);
    case Op::log2:
      if (real(operand) <= 0) throw Fault{"log2 needs a number above zero"};
      return std::log2(real(operand));
    default:
      if (is_whole(operand)) return whole(operand);
      return to_integer(op == Op::floor  ? std::floor(real(operand))
                        : op == Op::ceil ? std::ceil(real(operand))
                                         : std::nearbyint(real(operand)));
  }
}

Value binary(Op op, const Value& left, const Value& right) {
  if (op == Op::glob) return glob_match(text_of(right), text_of(left));
  if (op == Op::index) return item_at(left, whole(right));
  if (op == Op::round) return rounded(left, whole(right));
  const bool bitwise = op >= Op::shift_left && op <= Op::bit_xor;
  if (op >= Op::bit_and && bitwise && left.is_bool() && right.is_bool())
    return is_truthy(on_integers(op, whole(left), whole(right)));
  if (bitwise || (is_whole(left) && is_whole(right))) return on_integers(op, whole(left), whole(right));
  if (op == Op::add && ((left.is_text() && right.is_text()) || (left.is_array() && right.is_array())))
    return joined(left, right, 1);
  if (op == Op::multiply && is_whole(left) && (right.is_text() || right.is_array())) return binary(op, right, left);
  if (op == Op::multiply && (left.is_text() || left.is_array()))
    return joined(left.is_text() ? Value("") : Value::Array{}, left, whole(right));
  return on_reals(op, real(left), real(right));
}

}  // namespace rigfit::expr
