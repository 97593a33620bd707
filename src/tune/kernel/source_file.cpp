#include "tune/kernel/source_file.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "platform/files.hpp"

namespace rigfit::tune {
namespace {

// Of the comment, the literal or else the one character that the text starts with.
size_t length_of_token(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  const bool is_literal = text[0] == '"' || text[0] == '\'';
  if (!is_literal && !text.starts_with("//")) return 1;
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '\n' || (is_literal && text[at] == text[0])) {
      return at + 1;
    }
  }
  return text.size();
}

// Each line stays in its place.
std::string without_comments(std::string_view source) {
  std::string code;
  while (!source.empty()) {
    const std::string_view token = source.substr(0, length_of_token(source));
    if (token.starts_with("/*") || token.starts_with("//")) {
      code.append(static_cast<size_t>(std::count(token.begin(), token.end(), '\n')), '\n');
    } else {
      code += token;
    }
    source.remove_prefix(token.size());
  }
  return code;
}

}  // namespace

std::string read_source_file(const std::string& path) {
  return in_file(path, [&] {
    std::string source = normalise_unchecked(read_file(path));
    if (!is_valid_utf8(source)) require_utf8(without_comments(source));
    return source;
  });
}

}  // namespace rigfit::tune
