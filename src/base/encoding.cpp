#include "base/encoding.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  const auto broken = [&] {
    return InputError(1 + static_cast<int>(std::count(text.begin(), text.end(), '\n')), "broken UTF-16 text");
  };
  const auto unit = [&](size_t at) -> char32_t {
    if (at + 1 >= bytes.size()) throw broken();
    const auto high = static_cast<unsigned char>(bytes[big_endian ? at : at + 1]);
    return high * 256U + static_cast<unsigned char>(bytes[big_endian ? at + 1 : at]);
  };
  for (size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >= 0xd800 && code < 0xe000) {
      const char32_t second = unit(at += 2);
      if (code >= 0xdc00 || second < 0xdc00 || second >= 0xe000) throw broken();
      code = 0x10000 + ((code - 0xd800) << 10) + (second - 0xdc00);
    }
    append_utf8(text, code);
  }
  return text;
}

std::string to_utf8(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv))
    throw InputError(1, "it is in UTF-32; save the file with the encoding UTF-8");
  // Without a mark, UTF-16 shows in the zero half of the first character, which is ASCII in all our formats.
  const bool has_pair = bytes.size() >= 2;
  if (bytes.starts_with("\xff\xfe") || (has_pair && bytes[0] != 0 && bytes[1] == 0)) return from_utf16(bytes, false);
  if (bytes.starts_with("\xfe\xff") || (has_pair && bytes[0] == 0 && bytes[1] != 0)) return from_utf16(bytes, true);
  return std::string(bytes);
}

// Takes one code point off the front, trusting the first byte for its length.
char32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = std::min<size_t>(lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4, text.size());
  char32_t code = length == 1 ? lead : lead & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) code = code << 6 | (static_cast<unsigned char>(text[i]) & 0x3fU);
  text.remove_prefix(length);
  return code;
}

// The length of the start that is valid UTF-8.
size_t valid_length(std::string_view text) {
  std::string again;
  for (size_t at = 0; at < text.size();) {
    if (static_cast<unsigned char>(text[at]) < 0x80) {
      ++at;
      continue;
    }
    std::string_view rest = text.substr(at);
    const char32_t code = take_code_point(rest);
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return at;
    again.clear();
    append_utf8(again, code);
    if (!text.substr(at).starts_with(again)) return at;
    at += again.size();
  }
  return text.size();
}

}  // namespace

bool is_valid_utf8(std::string_view text) { return valid_length(text) == text.size(); }

void require_utf8(std::string_view text) {
  const std::string_view valid = text.substr(0, valid_length(text));
  if (valid.size() == text.size()) return;
  throw InputError(1 + static_cast<int>(std::count(valid.begin(), valid.end(), '\n')),
                   formatted("the byte 0x{:02x} is not valid UTF-8; save the file with the encoding UTF-8",
                             static_cast<unsigned char>(text[valid.size()])));
}

std::u16string to_utf16(std::string_view valid_utf8) {
  std::u16string units;
  while (!valid_utf8.empty()) {
    const char32_t code = take_code_point(valid_utf8);
    if (code >= 0x10000) units += static_cast<char16_t>(0xd800 + ((code - 0x10000) >> 10));
    units += static_cast<char16_t>(code >= 0x10000 ? 0xdc00 + (code & 0x3ff) : code);
  }
  return units;
}

void append_utf8(std::string& text, char32_t code_point) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  const int continuations = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xff80U >> continuations) | (code_point >> (6 * continuations)));
  for (int i = continuations - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code_point >> (6 * i)) & 0x3f));
}

std::string normalise_unchecked(std::string_view bytes) {
  std::string text = to_utf8(bytes);
  size_t kept = 0;
  for (size_t i = text.starts_with("\xef\xbb\xbf") ? 3 : 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

std::string normalise_text(std::string_view bytes) {
  std::string text = normalise_unchecked(bytes);
  require_utf8(text);
  return text;
}

}  // namespace rigfit
