#pragma once

#include <string_view>

#include "base/text.hpp"
#include "base/value.hpp"

namespace rigfit {

// Tables keep the file's order. Throws InputError on bad syntax, a date, or nesting past `max_nesting`.
Value parse_toml(std::string_view text);

// For files that people write, where a mistyped key would silently do nothing.
void refuse_unknown_keys(const Value& table, const Strings& known);

// For a key that takes one item or a list of them.
Value::Array as_list(const Value& one_or_many);

}  // namespace rigfit
