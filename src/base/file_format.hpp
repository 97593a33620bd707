#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rigfit {

// What a binary file that starts with these bytes is, for a message: "a Parquet file". Only signatures that are long
// enough for raw numbers never to have them by chance are known.
std::optional<std::string> binary_format_of(std::string_view start);

}  // namespace rigfit
