#include "expr/lexer.hpp"

#include <array>

#include "base/encoding.hpp"
#include "base/format.hpp"

namespace rigfit::expr {
namespace {

bool is_word_part(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

size_t number_length(std::string_view rest) {
  const bool hex = lowercase(rest.substr(0, 2)) == "0x";
  size_t length = 1;
  for (; length < rest.size(); ++length) {
    const bool exponent_sign = !hex && (rest[length] == '+' || rest[length] == '-') && (rest[length - 1] | 0x20) == 'e';
    if (!is_word_part(rest[length]) && rest[length] != '.' && !exponent_sign) break;
  }
  return length;
}

Value number_from(std::string_view text) {
  std::string digits = lowercase(text);
  if (!digits.ends_with('_') && !contains(digits, "__")) std::erase(digits, '_');
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0o") ? 8 : digits.starts_with("0b") ? 2 : 10;
  if (base == 10 && digits.find_first_not_of("0123456789") == std::string::npos) {
    if (digits[0] == '0' && digits.find_first_not_of('0') != std::string::npos)
      throw Fault{"an integer may not start with 0"};
    if (const auto integer = parse_integer(digits)) return *integer;
    throw Fault{formatted("overflow: {} does not fit in 64 bits", text)};
  }
  if (const auto integer = base != 10 ? parse_integer(digits.substr(2), base) : std::nullopt) return *integer;
  if (const auto real = base == 10 ? parse_number(digits) : std::nullopt) return *real;
  throw Fault{formatted("'{}' is not a number that fits in 64 bits{}", text,
                        text.ends_with("iB") ? "; write it as in 4 * GiB" : "")};
}

// Reads what follows a backslash, and returns its length.
size_t append_escape(std::string_view rest, std::string& text) {
  constexpr std::string_view written = "\\'\"ntrabfv";
  constexpr std::string_view meant = "\\'\"\n\t\r\a\b\f\v";
  if (const size_t known = written.find(rest[0]); known != std::string_view::npos) {
    text += meant[known];
    return 1;
  }
  const size_t digits = rest[0] == 'x' ? 2 : rest[0] == 'u' ? 4 : rest[0] == 'U' ? 8 : 0;
  if (digits == 0 && !is_digit(rest[0])) {
    text += '\\';  // as in Python, an unknown escape stands for itself
    return 0;
  }
  const int64_t code = rest.size() > digits ? parse_integer(rest.substr(1, digits), 16).value_or(-1) : -1;
  if (code < 0 || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
    throw Fault{"a bad escape; write \\xHH, \\uHHHH or \\UHHHHHHHH"};
  append_utf8(text, static_cast<char32_t>(code));
  return digits + 1;
}

Token text_token(std::string_view rest, uint32_t at) {
  std::string text;
  for (size_t i = 1; i < rest.size() && rest[i] != '\n'; ++i) {
    if (rest[i] == rest[0]) return {Token::Kind::literal, rest.substr(0, i + 1), at, text};
    if (rest[i] == '\\' && i + 1 < rest.size()) {
      i += append_escape(rest.substr(i + 1), text);
    } else {
      text += rest[i];
    }
  }
  throw Fault{"this text has no closing quote"};
}

Token next_token(std::string_view rest, uint32_t at) {
  if (rest[0] == '\'' || rest[0] == '"') return text_token(rest, at);
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    const std::string_view text = rest.substr(0, number_length(rest));
    return {Token::Kind::literal, text, at, number_from(text)};
  }
  if (is_word_part(rest[0])) {
    size_t length = 1;
    while (length < rest.size() && (is_word_part(rest[length]) || rest[length] == '.')) ++length;
    return {Token::Kind::word, rest.substr(0, length), at};
  }
  for (const std::string_view pair : {"**", "//", "<<", ">>", "<=", ">=", "==", "!="}) {
    if (rest.starts_with(pair)) return {Token::Kind::symbol, pair, at};
  }
  if (rest.starts_with("&&") || rest.starts_with("||") || rest[0] == '!')
    throw Fault{"write 'and', 'or' and 'not' as words"};
  if (contains("+-*/%<>()[],=&|^~", rest.substr(0, 1))) return {Token::Kind::symbol, rest.substr(0, 1), at};
  throw Fault{rest.starts_with("\xe2\x80") ? "a typographic quote or dash; write ' or -" : "an unexpected character"};
}

}  // namespace

std::vector<Token> tokenise(std::string_view source) {
  std::vector<Token> tokens;
  tokens.reserve(16);
  for (size_t at = 0; at < source.size();) {
    if (source[at] == '#') {
      at = source.find('\n', at);
    } else if (contains(" \t\r\n", source.substr(at, 1))) {
      ++at;
    } else {
      try {
        if (tokens.size() > 2 * max_nodes) throw Fault{formatted("the expression has more than {} parts", max_nodes)};
        at += tokens.emplace_back(next_token(source.substr(at), static_cast<uint32_t>(at))).text.size();
      } catch (const Fault& fault) {
        throw Fault{fault.cause, at};
      }
    }
  }
  tokens.push_back({Token::Kind::end, {}, static_cast<uint32_t>(source.size())});
  return tokens;
}

}  // namespace rigfit::expr
