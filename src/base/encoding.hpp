#pragma once

#include <string>
#include <string_view>

namespace rigfit {

void append_utf8(std::string& text, char32_t code_point);
bool is_valid_utf8(std::string_view text);

// In both, each invalid sequence becomes U+FFFD.
std::string replace_invalid_utf8(std::string_view text);
std::u16string to_utf16(std::string_view text);

// A text file as editors save it, as UTF-8 with LF line endings. It is UTF-16 if its byte-order mark says so, and
// otherwise must be UTF-8. Throws InputError on any other encoding.
std::string normalise_text(std::string_view bytes);

// Its two steps. The first passes on bytes that are not UTF-8, and the second throws InputError with their line.
std::string normalise_unchecked(std::string_view bytes);
void require_utf8(std::string_view text);

}  // namespace rigfit
