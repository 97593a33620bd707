#include "model/domain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace rigfit {
namespace {

bool is_specification(const Value& value) {
  const Strings marks = {"values", "from", "to", "probe", "manifest"};
  return !value.is_object() ||
         std::any_of(marks.begin(), marks.end(), [&](const auto& key) { return value.find(key) != nullptr; });
}

void collect(const Value& table, const std::string& prefix, Value::Object& found) {
  for (const auto& [key, value] : table.members()) {
    if (is_specification(value)) {
      found.push_back({prefix + key, value});
    } else {
      collect(value, prefix + key + ".", found);
    }
  }
}

Value::Array multiples(const Value& from, const Value& to, const Value& factor) {
  if (!(factor.number() >= 1.01 && from.number() > 0 && to.number() <= 1e15))
    throw InputError(factor.line(), "'factor' must be at least 1.01, 'from' above 0 and 'to' at most 1e15");
  Value::Array values;
  double value = from.number();
  while (value <= to.number() * (1 + 1e-12)) {
    const bool is_whole = from.is_integer() && factor.is_integer();
    values.push_back(is_whole ? Value(static_cast<int64_t>(value)) : as_people_write(value));
    value *= factor.number();
  }
  return values;
}

}  // namespace

Domain::Domain(Value::Array values) : values_(std::move(values)), ranks_(values_.size()), size_(std::ssize(values_)) {
  ordered_ = std::all_of(values_.begin(), values_.end(),
                         [](const Value& value) { return value.is_number() || value.is_bool(); });
  std::vector<int64_t> order(values_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto size_of = [&](int64_t i) {
    return values_[i].is_bool() ? static_cast<double>(values_[i].flag()) : values_[i].number();
  };
  if (ordered_)
    std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return size_of(a) < size_of(b); });
  for (int64_t rank = 0; rank < size_; ++rank) ranks_[order[rank]] = rank;
  const auto is_size = [](const Value& value) { return value.is_integer() && value.integer() > 0; };
  if (size_ > 0 && std::all_of(values_.begin(), values_.end(), is_size))
    size_bounds_ = {values_[order.front()].integer(), values_[order.back()].integer()};
}

Domain::Domain(const Value& from, const Value& to, const Value& step) : from_(from), step_(step) {
  constexpr double most = 1e15;
  const double count = std::floor((to.number() - from.number()) / step.number() + 1e-9) + 1;
  if (!(step.number() > 0)) throw InputError(from.line(), "a range's step must be above zero");
  if (!(count <= most && std::abs(from.number()) <= most && std::abs(to.number()) <= most))
    throw InputError(from.line(), "a range may reach up to 1e15");
  size_ = static_cast<int64_t>(std::max(count, 0.0));
  if (size_ > 0 && from.is_integer() && step.is_integer() && from.integer() > 0)
    size_bounds_ = {from.integer(), at(size_ - 1).integer()};
}

Value Domain::at(int64_t position) const {
  if (from_.is_null()) return values_[position];
  if (from_.is_integer() && step_.is_integer()) return from_.integer() + position * step_.integer();
  return *parse_number(formatted(
      "{:.14g}", from_.number() + static_cast<double>(position) * step_.number()));  // 0.3, not 0.30000000000000004
}

std::optional<int64_t> Domain::position_of(const Value& value) const {
  const double place = from_.is_null()
                           ? static_cast<double>(std::find(values_.begin(), values_.end(), value) - values_.begin())
                       : value.is_number() ? std::round((value.number() - from_.number()) / step_.number())
                                           : -1;
  if (!(place >= 0 && place < static_cast<double>(size_)) || !(at(static_cast<int64_t>(place)) == value))
    return std::nullopt;
  return static_cast<int64_t>(place);
}

float Domain::coordinate(int64_t position) const {
  if (position == absent) return -0.5F;
  return static_cast<float>(from_.is_null() ? ranks_[position] : position) /
         static_cast<float>(std::max<int64_t>(1, size_ - 1));
}

Value::Object parameters_in(const Value& space) {
  Value::Object found;
  collect(space, "", found);
  return found;
}

Domain range_of(const Value& parameter) {
  const Value& from = parameter.at("from");
  const Value& to = parameter.at("to");
  if (const Value* factor = parameter.find("factor")) return Domain(multiples(from, to, *factor));
  if (const Value* step = parameter.find("step")) return {from, to, *step};
  if (from.is_integer() && to.is_integer()) return {from, to, 1};
  // Continuous, in effect: a million values or more, which are short decimals.
  const double width = to.number() - from.number();
  const double size = std::max(std::abs(from.number()), std::abs(to.number()));
  const double finest = std::max(width * 1e-6, size * 1e-12);
  return {from, to, width > 0 ? std::min(1.0, std::pow(10, std::floor(std::log10(finest)))) : 1.0};
}

double as_people_write(double number) { return parse_number(formatted("{:.12g}", number)).value_or(number); }

}  // namespace rigfit
