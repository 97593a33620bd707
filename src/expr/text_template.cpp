#include "expr/text_template.hpp"

#include "base/format.hpp"
#include "base/json.hpp"

namespace rigfit {

TextTemplate::TextTemplate(std::string_view source, const Strings& keys, const Place& place)
    : TextTemplate(source, keys, place, [&](const std::string& key) { return has(keys, key); }) {}

TextTemplate::TextTemplate(std::string_view source, const Strings& keys, const Place& place,
                           const std::function<bool(const std::string&)>& is_key)
    : parts_(1) {
  constexpr const char* hint = "write {{ and }} for literal braces";
  for (size_t at = 0; at < source.size(); ++at) {
    const std::string_view rest = source.substr(at);
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      parts_.back() += source[at++];
    } else if (rest[0] != '{' && rest[0] != '}') {
      parts_.back() += rest[0];
    } else {
      const size_t length = rest.find('}');
      if (length == 0 || length == std::string_view::npos)
        throw place.error(formatted("a stray '{}' in \"{}\"; {}", rest[0], source, hint));
      const std::string key(rest.substr(1, length - 1));
      if (is_key(key)) {
        parts_.insert(parts_.end(), {key, ""});
      } else if (at > 0 && source[at - 1] == '$') {
        parts_.back() += rest.substr(0, length + 1);
      } else {
        throw place.error(formatted("{} ({})", unknown_name("placeholder", key, keys), hint));
      }
      at += length;
    }
  }
}

std::optional<std::string> TextTemplate::fill(const std::function<const Value*(const std::string&)>& value_of,
                                              std::string& missing) const {
  std::string text = parts_.front();
  for (size_t i = 1; i < parts_.size(); i += 2) {
    const Value* value = value_of(parts_[i]);
    if (value == nullptr) {
      missing = parts_[i];
      return std::nullopt;
    }
    text += plain_text(*value) + parts_[i + 1];
  }
  return text;
}

std::string plain_text(const Value& value) {
  if (value.is_text()) return value.text();
  if (!value.is_array()) return json_line(value);
  Strings items;
  for (const Value& item : value.items()) items.push_back(item.is_text() ? item.text() : json_line(item));
  return join(items, ",");
}

}  // namespace rigfit
