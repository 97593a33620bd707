#pragma once

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/value.hpp"

// A record lists its fields once, in `void describe(Fields&, Record&)`. That reads it, writes it and gives its JSON
// Schema.
namespace rigfit {

// What becomes of a name that no enumerator has.
struct UnknownNames {
  bool are_expected = false;  // a later release may have written the input
  Value* kept = nullptr;      // receives the entries of a list or map that hold such a name

  [[nodiscard]] bool excuse(const InputError& error) const {
    return are_expected && kept != nullptr && error.kind() == InputError::Kind::unknown_value;
  }
};

template <class T>
Value encode(const T& item);
template <class T>
void decode(const Value& value, T& item, UnknownNames unknown = {});
template <class T>
Value schema_of();

class Fields {
 public:
  Fields();  // writes
  explicit Fields(const Value& source, bool expects_unknown_names = false);
  static Fields for_schema();

  [[nodiscard]] bool is_reading() const { return mode_ == Mode::read; }
  [[nodiscard]] bool is_writing() const { return mode_ == Mode::write; }

  // Always written; reading fails without it.
  template <class T>
  Fields& required(const char* key, T& item) {
    require(key);
    return defaulted(key, item);
  }

  // Always written; keeps its value when the input lacks it.
  template <class T>
  Fields& defaulted(const char* key, T& item) {
    if (mode_ == Mode::write) {
      add(key, encode(item));
    } else if (mode_ == Mode::schema) {
      add(key, schema_of<T>());
    } else if (const Value* value = source_->find(key)) {
      read(key, *value, &item,
           [](const Value& from, void* to, UnknownNames unknown) { decode(from, *static_cast<T*>(to), unknown); });
    }
    return *this;
  }

  // Left out when unknown or empty.
  template <class T>
  Fields& optional(const char* key, T& item) {
    defaulted(key, item);
    make_last_optional(requires { item.has_value(); });
    return *this;
  }

  // These add to the schema of the last field, and do nothing otherwise.
  Fields& about(const char* description);
  Fields& table();                    // the Value is an object
  Fields& one_of(const char* words);  // apart by spaces
  Fields& always(const Value& constant);

  // For the fields that follow, and all within them: a name that no enumerator has is no mistake.
  void expect_unknown_names() { expects_unknown_names_ = true; }

  // The fields that follow put aside the map entries whose keys are unknown, and, where unknown names are expected, the
  // entries that hold one. The program does not see those entries, and writing the record brings them back.
  void keep_unknown_in(Value& kept) { kept_ = &kept; }

  Value take();

 private:
  enum class Mode { read, write, schema };
  using Decoder = void (*)(const Value&, void*, UnknownNames);

  void require(const char* key);
  void add(const char* key, Value value);
  void read(const char* key, const Value& value, void* item, Decoder decoder);
  void make_last_optional(bool only_if_null);
  Fields& refine(const char* keyword, Value value);

  Mode mode_ = Mode::write;
  bool expects_unknown_names_ = false;
  const Value* source_ = nullptr;
  Value* kept_ = nullptr;
  Value written_;  // the record, or the schemas of its fields
  Value::Array required_;
};

template <class T>
Value encode(const T& item) {
  if constexpr (std::is_enum_v<T>) {
    return name_of(item);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, Value>) {
    return item;
  } else if constexpr (requires { item.has_value(); }) {
    return item ? encode(*item) : Value{};
  } else if constexpr (requires { typename T::mapped_type; }) {
    Value::Object members;
    for (const auto& [key, entry] : item) members.push_back({encode(key).text(), encode(entry)});
    return members;
  } else if constexpr (requires { item.begin(); }) {
    Value::Array items;
    for (const auto& entry : item) items.push_back(encode(entry));
    return items;
  } else {
    Fields fields;
    describe(fields, const_cast<T&>(item));  // writing changes nothing
    return fields.take();
  }
}

// False when the value holds an unknown name that is excused.
template <class T>
bool decode_entry(const Value& value, T& entry, UnknownNames unknown) {
  try {
    decode(value, entry, {unknown.are_expected});
    return true;
  } catch (const InputError& error) {
    if (!unknown.excuse(error)) throw;
    return false;
  }
}

template <class Map>
void decode_map(const Value& value, Map& map, UnknownNames unknown) {
  using Key = typename Map::key_type;
  for (const Value::Member& member : value.members()) {
    if (member.value.is_null()) continue;
    std::optional<Key> key;
    if constexpr (std::is_enum_v<Key>) {
      key = parse_enum<Key>(member.key);
    } else {
      key = member.key;
    }
    if (key && decode_entry(member.value, map[*key], unknown)) continue;
    if (key) map.erase(*key);
    if (unknown.kept != nullptr) unknown.kept->set(member.key, member.value);
  }
}

template <class List>
void decode_list(const Value& value, List& list, UnknownNames unknown) {
  list.clear();
  Value::Array unread;
  for (const Value& entry : value.items()) {
    if (decode_entry(entry, list.emplace_back(), unknown)) continue;
    list.pop_back();
    unread.push_back(entry);
  }
  if (!unread.empty()) *unknown.kept = std::move(unread);
}

[[noreturn]] void refuse_unknown_value(const Value& value, const Strings& names);

template <class T>
void decode(const Value& value, T& item, UnknownNames unknown) {
  if constexpr (std::is_enum_v<T>) {
    const auto parsed = parse_enum<T>(value.text());
    if (!parsed) refuse_unknown_value(value, all_names<T>());
    item = *parsed;
  } else if constexpr (std::is_same_v<T, bool>) {
    item = value.flag();
  } else if constexpr (std::is_same_v<T, int64_t>) {
    item = value.integer();
  } else if constexpr (std::is_same_v<T, double>) {
    item = value.number();
  } else if constexpr (std::is_same_v<T, std::string>) {
    item = value.text();
  } else if constexpr (std::is_same_v<T, Value>) {
    item = value;
  } else if constexpr (requires { item.has_value(); }) {
    if (decode_entry(value, item.emplace(), unknown)) return;
    item.reset();
    *unknown.kept = value;
  } else if constexpr (requires { typename T::mapped_type; }) {
    decode_map(value, item, unknown);
  } else if constexpr (requires { item.begin(); }) {
    decode_list(value, item, unknown);
  } else {
    Fields fields(value, unknown.are_expected);
    describe(fields, item);
  }
}

template <class T>
T decoded(const Value& value) {
  T item{};
  decode(value, item);
  return item;
}

// The parts of a JSON Schema, draft 7.
namespace schema {
Value any();
Value of_type(const char* type);
Value choice(const Strings& names);
Value or_null(Value schema);
Value list_of(Value item);
Value map_of(Value entry);
}  // namespace schema

template <class T>
Value schema_of() {
  if constexpr (std::is_enum_v<T>) {
    Strings names = all_names<T>();
    for (const auto& alias : enum_aliases(T{})) names.emplace_back(alias.first);
    return schema::choice(names);
  } else if constexpr (std::is_same_v<T, bool>) {
    return schema::of_type("boolean");
  } else if constexpr (std::is_arithmetic_v<T>) {
    return schema::of_type(std::is_integral_v<T> ? "integer" : "number");
  } else if constexpr (std::is_same_v<T, std::string>) {
    return schema::of_type("string");
  } else if constexpr (std::is_same_v<T, Value>) {
    return schema::any();
  } else if constexpr (requires(T item) { item.has_value(); }) {
    return schema::or_null(schema_of<typename T::value_type>());
  } else if constexpr (requires { typename T::mapped_type; }) {
    return schema::map_of(schema_of<typename T::mapped_type>());
  } else if constexpr (requires(T item) { item.begin(); }) {
    return schema::list_of(schema_of<typename T::value_type>());
  } else {
    Fields fields = Fields::for_schema();
    T item{};
    describe(fields, item);
    return fields.take();
  }
}

}  // namespace rigfit
