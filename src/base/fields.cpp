#include "base/fields.hpp"

#include "base/format.hpp"

namespace rigfit {
namespace {

// Its path grows from the inside out: "in devices.kind: unknown value".
class FieldError : public InputError {
 public:
  FieldError(const InputError& inner, const std::string& field_path, const std::string& own_problem)
      : InputError(inner.line(), formatted("in {}: {}", field_path, own_problem), {}, inner.kind()),
        path(field_path),
        problem(own_problem) {}

  std::string path;
  std::string problem;
};

// What the program has written itself comes first.
void bring_back(const Value& kept, Value& written) {
  if (written.is_null()) {
    written = kept;
  } else if (written.is_array()) {
    written.items().insert(written.items().end(), kept.items().begin(), kept.items().end());
  } else if (written.is_object()) {
    for (const auto& [key, entry] : kept.members()) {
      if (written.find(key) == nullptr) written.set(key, entry);
    }
  }
}

bool is_empty(const Value& value) {
  return (value.is_text() && value.text().empty()) || (value.is_array() && value.items().empty()) ||
         (value.is_object() && value.members().empty());
}

}  // namespace

Fields::Fields() : written_(Value::Object{}) {
  constexpr size_t usual_fields = 6;  // spares the first three of the vector's growths
  written_.members().reserve(usual_fields);
}

Fields::Fields(const Value& source, bool expects_unknown_names)
    : mode_(Mode::read), expects_unknown_names_(expects_unknown_names), source_(&source) {
  static_cast<void>(source.members());  // refuses anything but a table
}

Fields Fields::for_schema() {
  Fields fields;
  fields.mode_ = Mode::schema;
  return fields;
}

void Fields::require(const char* key) {
  if (mode_ == Mode::read) static_cast<void>(source_->at(key));
  if (mode_ == Mode::schema) required_.emplace_back(key);
}

void Fields::add(const char* key, Value value) {
  if (kept_ != nullptr && kept_->is_object()) {
    if (const Value* kept = kept_->find(key)) bring_back(*kept, value);
  }
  written_.members().push_back({key, std::move(value)});
}

void Fields::read(const char* key, const Value& value, void* item, Decoder decoder) {
  Value kept;
  try {
    decoder(value, item, {expects_unknown_names_, kept_ != nullptr ? &kept : nullptr});
  } catch (const FieldError& error) {
    throw FieldError(error, formatted("{}.{}", key, error.path), error.problem);
  } catch (const InputError& error) {
    throw FieldError(error, key, error.cause());
  }
  if (kept_ != nullptr && !kept.is_null()) kept_->set(key, std::move(kept));
}

void Fields::make_last_optional(bool only_if_null) {
  if (mode_ == Mode::read) return;
  Value& last = written_.members().back().value;
  if (mode_ == Mode::schema) {
    // It is left out, and so never null.
    if (only_if_null) last = Value(last.at("anyOf").items().front());
  } else if (last.is_null() || (is_empty(last) && !only_if_null)) {
    written_.members().pop_back();
  }
}

Fields& Fields::refine(const char* keyword, Value value) {
  written_.members().back().value.set(keyword, std::move(value));
  return *this;
}

Fields& Fields::about(const char* description) {
  return mode_ == Mode::schema ? refine("description", description) : *this;
}

Fields& Fields::table() { return mode_ == Mode::schema ? refine("type", "object") : *this; }

Fields& Fields::one_of(const char* words) {
  return mode_ == Mode::schema ? refine("enum", encode(split(words, ' '))) : *this;
}

Fields& Fields::always(const Value& constant) { return mode_ == Mode::schema ? refine("const", constant) : *this; }

Value Fields::take() {
  if (mode_ != Mode::schema) return std::move(written_);
  Value record = schema::of_type("object");
  record.set("properties", std::move(written_));
  if (!required_.empty()) record.set("required", std::move(required_));
  return record;
}

void refuse_unknown_value(const Value& value, const Strings& names) {
  throw InputError(value.line(), unknown_name("value", value.text(), names), {}, InputError::Kind::unknown_value);
}

Value schema::any() { return Value::Object{}; }

Value schema::of_type(const char* type) { return Value::Object{{"type", type}}; }

Value schema::choice(const Strings& names) { return Value::Object{{"enum", encode(names)}}; }

Value schema::or_null(Value schema) {
  return Value::Object{{"anyOf", Value::Array{std::move(schema), of_type("null")}}};
}

Value schema::list_of(Value item) {
  Value list = of_type("array");
  list.set("items", std::move(item));
  return list;
}

Value schema::map_of(Value entry) {
  Value map = of_type("object");
  map.set("additionalProperties", std::move(entry));
  return map;
}

}  // namespace rigfit
