#pragma once

#include <string>
#include <string_view>

namespace rigfit::tune {

// Python and Google Benchmark write NaN and Infinity, which are no JSON. As texts, they spoil only their own place.
std::string quote_non_finite_numbers(std::string_view json);

}  // namespace rigfit::tune
