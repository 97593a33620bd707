#pragma once

#include "views/promotion.hpp"

namespace rigfit {

// The bytes of a settings file with these entries: each in the place of an earlier one of its name, or else at the end.
// All other lines stay byte for byte, and new ones take the file's encoding and line ending. Throws InputError.
// A recipe of a later tuning stays, with a line in `notes`.
std::string with_entries(std::string_view bytes, const std::vector<PromotedEntry>& entries, Strings& notes);

}  // namespace rigfit
