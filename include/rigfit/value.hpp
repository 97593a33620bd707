#pragma once

#include <array>
#include <atomic>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "rigfit/rigfit.h"

namespace rigfit {
inline namespace v2 {

// What every function throws.
class Error : public std::runtime_error {
 public:
  Error(rigfit_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] rigfit_status status() const { return status_; }

 private:
  rigfit_status status_;
};

class Value;
using List = std::vector<Value>;
using Table = std::vector<std::pair<std::string, Value>>;  // keeps its order

namespace detail {

using Handle = std::shared_ptr<const rigfit_record>;

// The items of a list or table. Those of a record are read from it at first use, as most never are.
template <class Items>
class Shared {
 public:
  explicit Shared(Items items) : items_(new Items(std::move(items))) {}
  Shared(Handle owner, const rigfit_value* source) : owner_(std::move(owner)), source_(source) {}
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { delete items_.load(); }

  [[nodiscard]] const Items& get() const;

 private:
  Handle owner_;
  const rigfit_value* source_ = nullptr;
  mutable std::atomic<const Items*> items_{nullptr};
};

}  // namespace detail

// A JSON value: a setting, a parameter, or any field of a record. Copies are cheap.
class Value {
 public:
  Value() = default;
  Value(bool flag) : data_(flag) {}
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  Value(Integer number) : data_(static_cast<std::int64_t>(number)) {}
  Value(double number) : data_(number) {}
  Value(std::string text) : data_(std::move(text)) {}
  Value(const char* text) {
    if (text != nullptr) data_ = std::string(text);
  }
  Value(List items) : data_(std::make_shared<const detail::Shared<List>>(std::move(items))) {}
  Value(Table members) : data_(std::make_shared<const detail::Shared<Table>>(std::move(members))) {}
  // Not the variant's own copy: when that runs out of memory, libstdc++ 12 destroys an alternative that was never made.
  Value(const Value& other) : data_(std::visit([](const auto& held) { return decltype(data_)(held); }, other.data_)) {}
  Value(Value&&) noexcept = default;
  Value& operator=(const Value&) = default;
  Value& operator=(Value&&) noexcept = default;
  ~Value() = default;

  // A copy of a part of a record of the C interface.
  static Value from(const rigfit_value* value) {
    switch (rigfit_type(value)) {
      case RIGFIT_BOOLEAN: return rigfit_boolean(value, 0) != 0;
      case RIGFIT_INTEGER: return rigfit_integer(value, 0);
      case RIGFIT_FLOAT: return rigfit_number(value, 0);
      case RIGFIT_TEXT: return std::string(rigfit_text(value, ""), rigfit_size(value));
      case RIGFIT_LIST: {
        List items;
        items.reserve(rigfit_size(value));
        for (size_t i = 0; i < rigfit_size(value); ++i) items.push_back(from(rigfit_item(value, i)));
        return items;
      }
      case RIGFIT_TABLE: {
        Table members;
        members.reserve(rigfit_size(value));
        for (size_t i = 0; i < rigfit_size(value); ++i)
          members.emplace_back(rigfit_key(value, i), from(rigfit_item(value, i)));
        return members;
      }
      default: return {};
    }
  }

  // The same without the copy. It keeps the record alive.
  static Value view(const detail::Handle& record, const rigfit_value* value) {
    const int type = rigfit_type(value);
    if (type != RIGFIT_LIST && type != RIGFIT_TABLE) return from(value);
    Value viewing;
    if (type == RIGFIT_LIST) {
      viewing.data_ = std::make_shared<const detail::Shared<List>>(record, value);
    } else {
      viewing.data_ = std::make_shared<const detail::Shared<Table>>(record, value);
    }
    return viewing;
  }

  [[nodiscard]] int type() const { return static_cast<int>(data_.index()); }  // RIGFIT_NULL to RIGFIT_TABLE
  [[nodiscard]] bool is_null() const { return type() == RIGFIT_NULL; }

  // Each throws Error when the value is missing or of another type.
  [[nodiscard]] bool boolean() const { return as<bool>("true or false"); }
  [[nodiscard]] std::int64_t integer() const { return as<std::int64_t>("an integer"); }
  [[nodiscard]] double number() const {
    return type() == RIGFIT_INTEGER ? static_cast<double>(integer()) : as<double>("a number");
  }
  [[nodiscard]] const std::string& text() const { return as<std::string>("text"); }
  [[nodiscard]] const List& items() const { return as<SharedList>("a list")->get(); }
  [[nodiscard]] const Table& members() const { return as<SharedTable>("a table")->get(); }

  // Null when there is no such member, so look-ups can be chained.
  const Value& operator[](std::string_view key) const {
    static const Value missing;
    if (type() != RIGFIT_TABLE) return missing;
    for (const auto& [name, value] : members()) {
      if (name == key) return value;
    }
    return missing;
  }

  // Of the same type and content, with a table's members in the same order. 1 is not 1.0.
  friend bool operator==(const Value& a, const Value& b) {
    if (a.type() != b.type()) return false;
    if (a.type() == RIGFIT_LIST) return a.items() == b.items();
    return a.type() == RIGFIT_TABLE ? a.members() == b.members() : a.data_ == b.data_;
  }
  friend bool operator!=(const Value& a, const Value& b) { return !(a == b); }

  [[nodiscard]] std::string json() const {
    std::string inner;
    switch (type()) {
      case RIGFIT_BOOLEAN: return boolean() ? "true" : "false";
      case RIGFIT_INTEGER: return std::to_string(integer());
      case RIGFIT_FLOAT: return float_json(number());
      case RIGFIT_TEXT: return text_json(text());
      case RIGFIT_LIST:
        for (const Value& item : items()) inner += (inner.empty() ? "" : ",") + item.json();
        return "[" + inner + "]";
      case RIGFIT_TABLE:
        for (const auto& [key, value] : members())
          inner += (inner.empty() ? "" : ",") + text_json(key) + ":" + value.json();
        return "{" + inner + "}";
      default: return "null";
    }
  }

 private:
  using SharedList = std::shared_ptr<const detail::Shared<List>>;
  using SharedTable = std::shared_ptr<const detail::Shared<Table>>;

  template <class Type>
  [[nodiscard]] const Type& as(const char* expected) const {
    if (const auto* held = std::get_if<Type>(&data_)) return *held;
    throw Error(RIGFIT_BAD_INPUT, std::string("expected ") + expected + ", found " + (is_null() ? "nothing" : json()));
  }

  static std::string float_json(double number) {
    if (!std::isfinite(number)) throw Error(RIGFIT_BAD_INPUT, "a number must be finite");
    std::array<char, 32> buffer{};
    const std::string digits(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr);
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
  }

  static std::string text_json(const std::string& text) {
    std::string quoted = "\"";
    for (const char c : text) {
      if (static_cast<unsigned char>(c) < 0x20) {
        quoted += {'\\', 'u', '0', '0', "01"[c >> 4], "0123456789abcdef"[c & 15]};
      } else {
        if (c == '"' || c == '\\') quoted += '\\';
        quoted += c;
      }
    }
    return quoted + '"';
  }

  std::variant<std::monostate, bool, std::int64_t, double, std::string, SharedList, SharedTable> data_;
};

template <class Items>
const Items& detail::Shared<Items>::get() const {
  const Items* known = items_.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto items = std::make_unique<Items>();
  const size_t size = rigfit_size(source_);
  items->reserve(size);
  for (size_t i = 0; i < size; ++i) {
    if constexpr (std::is_same_v<Items, List>) {
      items->push_back(Value::view(owner_, rigfit_item(source_, i)));
    } else {
      items->emplace_back(rigfit_key(source_, i), Value::view(owner_, rigfit_item(source_, i)));
    }
  }
  // Of two threads that read it at once, the first one's copy stays.
  return items_.compare_exchange_strong(known, items.get()) ? *items.release() : *known;
}

}  // namespace v2
}  // namespace rigfit
