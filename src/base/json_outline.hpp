#pragma once

#include "base/text.hpp"
#include "base/value.hpp"

// A parsed document takes up to 30 times the memory of its file. An outline takes none to speak of, and is enough to
// refuse a file of the wrong kind.
namespace rigfit {

// Up to this size, a document is cheap to parse whole.
inline constexpr size_t small_document_bytes = size_t{1} << 20;

// The members with these keys, two levels deep, and with every list left empty. A large document is read only as far as
// the last of the keys, so its syntax may still be wrong. Throws InputError.
Value outline_of_json(std::string_view text, const Strings& keys);
Value outline_of_cbor(std::string_view bytes, const Strings& keys);

}  // namespace rigfit
