#include "model/record_secrets.hpp"

namespace rigfit {
namespace {

void note_all(const Value& value, Secrets& secrets) {
  if (value.is_array()) {
    for (const Value& item : value.items()) note_all(item, secrets);
  }
  if (!value.is_object()) return;
  for (const auto& [key, member] : value.members()) {
    if (key == "apply" && member.is_text()) secrets.note_text(member.text());
    if ((key != "env" && key != "context") || !member.is_object()) {
      note_all(member, secrets);
      continue;
    }
    for (const auto& [name, text] : member.members()) {
      if (text.is_text()) secrets.note_variable(name, text.text());
    }
  }
}

// Other fields hold rigfit's own words, which a password such as "cuda" must not spoil.
void mask_all(Value& value, const Secrets& secrets, bool is_users_text) {
  static const Strings users_text =
      words("apply env context reason output rationale evidence problem notes warnings causes");
  if (is_users_text && value.is_text() && secrets.is_in(value.text())) value = secrets.masked(value.text());
  if (value.is_array()) {
    for (Value& item : value.items()) mask_all(item, secrets, is_users_text);
  }
  if (!value.is_object()) return;
  for (Value::Member& member : value.members())
    mask_all(member.value, secrets, is_users_text || has(users_text, member.key));
}

}  // namespace

Value without_secrets(Value record, Secrets secrets) {
  note_all(record, secrets);
  mask_all(record, secrets, false);
  return record;
}

}  // namespace rigfit
