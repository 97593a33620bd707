#pragma once

#include <string>
#include <string_view>

namespace rigfit {

void append_utf8(std::string& text, char32_t code_point);
bool is_valid_utf8(std::string_view text);
std::u16string to_utf16(std::string_view valid_utf8);

// A text file as editors save it (UTF-8 or UTF-16, with or without a byte-order mark, any line ending),
// as UTF-8 with LF. Throws InputError on any other encoding.
std::string normalise_text(std::string_view bytes);

// Its two steps. The first passes on bytes that are not UTF-8, and the second throws InputError with their line.
std::string normalise_unchecked(std::string_view bytes);
void require_utf8(std::string_view text);

}  // namespace rigfit
