#include "tune/lenient_json.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace rigfit::tune {

std::string quote_non_finite_numbers(std::string_view json) {
  static const Strings odd_words = words("NaN -NaN nan -nan Infinity -Infinity inf -inf");
  std::string text;
  bool quoted = false;
  for (size_t at = 0; at < json.size();) {
    size_t length = quoted && json[at] == '\\' ? 2 : 1;
    if (json[at] == '"') quoted = !quoted;
    if (!quoted && (json[at] == '-' || is_letter(json[at]))) {
      while (at + length < json.size() && is_letter(json[at + length])) ++length;
    }
    const std::string_view piece = json.substr(at, length);
    text += !quoted && length > 2 && has(odd_words, piece) ? formatted("\"{}\"", piece) : piece;
    at += length;
  }
  return text;
}

}  // namespace rigfit::tune
