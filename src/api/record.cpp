#include "api/record.hpp"

#include "api/call.hpp"
#include "base/encoding.hpp"
#include "base/json.hpp"

using rigfit::Value;

namespace {

// Paths and the host's name may be any bytes, but callers are promised UTF-8.
void repair_texts(Value& value) {
  if (value.is_text() && !rigfit::is_valid_utf8(value.text())) value = rigfit::replace_invalid_utf8(value.text());
  if (value.is_array()) {
    for (Value& item : value.items()) repair_texts(item);
  }
  if (value.is_object()) {
    for (Value::Member& member : value.members()) repair_texts(member.value);
  }
}

const Value& inside(const rigfit_value* handle) {
  static const Value null;
  return handle != nullptr ? *reinterpret_cast<const Value*>(handle) : null;
}

const rigfit_value* handle_of(const Value* value) { return reinterpret_cast<const rigfit_value*>(value); }

}  // namespace

rigfit_record::rigfit_record(Value fields) : root(std::move(fields)) { repair_texts(root); }

void rigfit_free(rigfit_record* record) { delete record; }

const char* rigfit_json(const rigfit_record* record) {
  if (record == nullptr) return nullptr;
  const auto write = [record] { record->json = rigfit::json_document(record->root); };
  const rigfit_status status = rigfit::api::guarded([&] { std::call_once(record->json_written, write); });
  return status == RIGFIT_OK ? record->json.c_str() : nullptr;
}

const char* rigfit_bytes(const rigfit_record* record, size_t* size) {
  const std::string* bytes = record != nullptr && record->bytes ? &*record->bytes : nullptr;
  if (size != nullptr) *size = bytes != nullptr ? bytes->size() : 0;
  return bytes != nullptr ? bytes->c_str() : nullptr;
}

const rigfit_value* rigfit_root(const rigfit_record* record) {
  return record != nullptr ? handle_of(&record->root) : nullptr;
}

const rigfit_value* rigfit_default_device(const rigfit_record* host) {
  return host != nullptr && host->machine ? handle_of(&host->default_device) : nullptr;
}

int rigfit_type(const rigfit_value* value) {
  const Value& held = inside(value);
  return held.is_bool()      ? RIGFIT_BOOLEAN
         : held.is_integer() ? RIGFIT_INTEGER
         : held.is_number()  ? RIGFIT_FLOAT
         : held.is_text()    ? RIGFIT_TEXT
         : held.is_array()   ? RIGFIT_LIST
         : held.is_object()  ? RIGFIT_TABLE
                             : RIGFIT_NULL;
}

const rigfit_value* rigfit_get(const rigfit_value* table, const char* key) {
  return inside(table).is_object() && key != nullptr ? handle_of(inside(table).find(key)) : nullptr;
}

size_t rigfit_size(const rigfit_value* value) {
  const Value& held = inside(value);
  return held.is_array()    ? held.items().size()
         : held.is_object() ? held.members().size()
         : held.is_text()   ? held.text().size()
                            : 0;
}

const rigfit_value* rigfit_item(const rigfit_value* list_or_table, size_t position) {
  const Value& held = inside(list_or_table);
  if (held.is_text() || position >= rigfit_size(list_or_table)) return nullptr;
  return handle_of(held.is_array() ? &held.items()[position] : &held.members()[position].value);
}

const char* rigfit_key(const rigfit_value* table, size_t position) {
  const Value& held = inside(table);
  return held.is_object() && position < held.members().size() ? held.members()[position].key.c_str() : nullptr;
}

int rigfit_boolean(const rigfit_value* value, int fallback) {
  return inside(value).is_bool() ? static_cast<int>(inside(value).flag()) : fallback;
}

int64_t rigfit_integer(const rigfit_value* value, int64_t fallback) {
  return inside(value).is_integer() ? inside(value).integer() : fallback;
}

double rigfit_number(const rigfit_value* value, double fallback) {
  return inside(value).is_number() ? inside(value).number() : fallback;
}

const char* rigfit_text(const rigfit_value* value, const char* fallback) {
  return inside(value).is_text() ? inside(value).text().c_str() : fallback;
}
