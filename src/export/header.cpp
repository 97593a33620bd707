#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "export/formats.hpp"

namespace rigfit {
namespace {

bool is_identifier_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

std::string macro_name(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_identifier_character(c); }, '_');
  return name.empty() || is_digit(name.front()) ? "_" + name : name;
}

// In octal, since a hexadecimal escape would run on into the next character. "??" could start a trigraph.
std::string c_string(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte >= 0x7f || contains("\"\\?", {&c, 1})) {
      quoted += formatted("\\{:03o}", byte);
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

// A name stays bare, as in a kernel job's -D, so that it can be a type such as float4. Any other text is a string.
std::string macro_value(const Value& value) {
  if (value.is_bool()) return value.flag() ? "1" : "0";
  if (!value.is_text()) return json_line(value);
  const std::string& text = value.text();
  const bool is_name =
      !text.empty() && !is_digit(text.front()) && std::all_of(text.begin(), text.end(), is_identifier_character);
  return is_name ? text : c_string(text);
}

}  // namespace

std::string as_header(const Tuning& tuning) {
  if (!tuning.best || tuning.interrupted)
    throw InputError(0, "this tuning has no confirmed winner to write as a header");
  std::string text = "/* The winner of a tuning by rigfit. */\n";
  std::set<std::string> names;
  for (const auto& [key, value] : tuning.best->config.members()) {
    const std::string name = macro_name(key);
    if (!names.insert(name).second) throw InputError(0, formatted("two parameters would both be the macro {}", name));
    text += formatted("#define {} {}\n", name, macro_value(value));
  }
  return text;
}

}  // namespace rigfit
