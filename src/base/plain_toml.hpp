#pragma once

#include <optional>
#include <string_view>

#include "base/value.hpp"

namespace rigfit {

// A short cut past toml++, which would take most of the time of opening a thousand recipes. It reads only plain ASCII
// TOML, such as `promote` writes, and gives nothing for any other text, valid or not. The fuzz target "toml" holds the
// two readers equal.
std::optional<Value> read_plain_toml(std::string_view text);

}  // namespace rigfit
