#pragma once

#include <map>

#include "rigfit/value.hpp"

// What all answers have in common. Empty text, an empty list and an empty optional are unknown.
namespace rigfit {
inline namespace v2 {

namespace detail {

inline void check(rigfit_status status) {
  if (status != RIGFIT_OK) throw Error(status, rigfit_last_error());
}

inline Value fields_of(const Handle& record) { return Value::view(record, rigfit_root(record.get())); }

template <class Type>
Type read(const Value& value) {
  if constexpr (std::is_same_v<Type, std::string>) {
    return value.is_null() ? Type() : value.text();
  } else if constexpr (std::is_same_v<Type, bool>) {
    return !value.is_null() && value.boolean();
  } else if constexpr (std::is_same_v<Type, std::int64_t>) {
    return value.integer();
  } else if constexpr (std::is_same_v<Type, double>) {
    return value.number();
  } else {
    return Type(value);
  }
}

}  // namespace detail

// Each field of a record is a typed member. `fields` has them all again, as in its JSON, with any that a later library
// adds.
struct Record {
  explicit Record(Value all) : fields(std::move(all)) {}

  Value fields;

 protected:
  template <class Type>
  [[nodiscard]] Type at(const char* key) const {
    return detail::read<Type>(fields[key]);
  }

  template <class Type>
  [[nodiscard]] std::optional<Type> optional_at(const char* key) const {
    if (fields[key].is_null()) return std::nullopt;
    return at<Type>(key);
  }

  template <class Item>
  [[nodiscard]] std::vector<Item> list_at(const char* key) const {
    std::vector<Item> items;
    if (fields[key].is_null()) return items;
    for (const Value& item : fields[key].items()) items.push_back(detail::read<Item>(item));
    return items;
  }

  template <class Item>
  [[nodiscard]] std::map<std::string, Item> map_at(const char* key) const {
    std::map<std::string, Item> items;
    if (fields[key].is_null()) return items;
    for (const auto& [name, item] : fields[key].members()) items.emplace(name, detail::read<Item>(item));
    return items;
  }
};

// A whole answer, as opposed to a part of one.
struct Document : Record {
  using Record::Record;

  [[nodiscard]] std::string format() const { return at<std::string>("format"); }
  [[nodiscard]] std::int64_t version() const { return at<std::int64_t>("version"); }
  [[nodiscard]] std::string created() const { return at<std::string>("created"); }
  [[nodiscard]] std::string hostname() const { return at<std::string>("hostname"); }
  [[nodiscard]] std::string rigfit_version() const { return at<std::string>("rigfit_version"); }
};

}  // namespace v2
}  // namespace rigfit
