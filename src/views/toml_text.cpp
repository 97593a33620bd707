#include "views/toml_text.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace rigfit {

// JSON's strings and numbers are TOML's too, but for DEL.
std::string toml_value(const Value& value) {
  if (value.is_text()) return join(split(json_line(value), '\x7f'), "\\u007f");
  if (!value.is_array() && !value.is_object()) return json_line(value);
  Strings parts;
  if (value.is_array()) {
    for (const Value& item : value.items()) parts.push_back(toml_value(item));
  }
  if (value.is_array()) return "[" + join(parts, ", ") + "]";
  for (const auto& [key, member] : value.members()) parts.push_back(toml_value(key) + " = " + toml_value(member));
  return "{" + join(parts, ", ") + "}";
}

std::string toml_lines(const Value& values, const std::string& prefix) {
  const auto is_bare = [](const std::string& part) {
    return !part.empty() && std::all_of(part.begin(), part.end(),
                                        [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; });
  };
  std::string text;
  for (const auto& [key, value] : values.members()) {
    Strings parts = split(key, '.');
    // TOML lets nothing be both a value and a table, so beside `a`, the key `a.b` goes in quotes.
    for (size_t dot = key.find('.'); dot != std::string::npos; dot = key.find('.', dot + 1)) {
      if (values.find(key.substr(0, dot)) != nullptr) parts = {key};
    }
    for (std::string& part : parts) part = is_bare(part) ? part : toml_value(part);
    text += formatted("{}{} = {}\n", prefix, join(parts, "."), toml_value(value));
  }
  return text;
}

}  // namespace rigfit
