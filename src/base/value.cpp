#include "base/value.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit {

Value::Value() = default;
Value::Value(bool flag) : data_(flag) {}
Value::Value(int64_t number) : data_(number) {}
Value::Value(double number) : data_(number) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(Array items) : data_(std::move(items)) {}
Value::Value(Object members) : data_(std::move(members)) {}
// Not the variant's own copy: when that runs out of memory, libstdc++ 12 destroys an alternative that was never made.
Value::Value(const Value& other)
    : data_(std::visit([](const auto& held) { return decltype(data_)(held); }, other.data_)), line_(other.line_) {}
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

std::string_view Value::type_name() const {
  static constexpr std::array names = {"null", "a boolean", "an integer", "a number", "text", "a list", "a table"};
  return names[data_.index()];
}

void Value::refuse(std::string_view expected) const {
  throw InputError(line_, formatted("expected {}, found {}", expected, type_name()));
}

int64_t Value::whole_float() const {
  const auto* real = std::get_if<double>(&data_);
  if (real != nullptr && *real == std::floor(*real) && std::abs(*real) < 0x1p63) return static_cast<int64_t>(*real);
  refuse("a 64-bit integer");
}

double Value::number() const { return is_integer() ? static_cast<double>(integer()) : as<double>("a number"); }

const Value::Array& Value::items() const { return as<Array>("a list"); }
Value::Array& Value::items() { return const_cast<Array&>(std::as_const(*this).items()); }
const Value::Object& Value::members() const { return as<Object>("a table"); }
Value::Object& Value::members() { return const_cast<Object&>(std::as_const(*this).members()); }

const Value* Value::find(std::string_view key) const {
  if (is_null()) return nullptr;
  for (const Member& member : members()) {
    if (member.key == key && !member.value.is_null()) return &member.value;
  }
  return nullptr;
}

const Value& Value::at(std::string_view key) const {
  if (const Value* found = find(key)) return *found;
  throw InputError(line_, formatted("'{}' is missing", key));
}

Value& Value::set(std::string_view key, Value value) {
  if (is_null()) data_ = Object{};
  for (Member& member : members()) {
    if (member.key == key) return member.value = std::move(value);
  }
  members().push_back({std::string(key), std::move(value)});
  return members().back().value;
}

bool Value::operator==(const Value& other) const {
  if (is_integer() && other.is_integer()) return integer() == other.integer();
  if (is_number() && other.is_number()) return number() == other.number();
  if (data_.index() != other.data_.index()) return false;
  if (is_bool()) return flag() == other.flag();
  if (is_text()) return text() == other.text();
  if (is_array()) return items() == other.items();
  if (is_null()) return true;
  return members().size() == other.members().size() &&
         std::all_of(members().begin(), members().end(), [&](const Member& member) {
           const Value* twin = other.find(member.key);
           return twin != nullptr ? *twin == member.value : member.value.is_null();
         });
}

}  // namespace rigfit
