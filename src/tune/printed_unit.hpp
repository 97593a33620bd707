#pragma once

#include <optional>
#include <string_view>

// Benchmarks choose the unit of a figure by its size: 950 us, then 1.20 ms.
namespace rigfit::tune {

// Of time or bytes, or a multiple or a rate of one: "ms", "GiB/s".
bool is_known_unit(std::string_view word);

// `value` in the unit `from`, as it is in `to`. Empty when the two words are not units of one kind. They are when they
// differ only in a prefix, as "tok/s" and "ktok/s" do, in the unit of time, or in which way up they are, as "it/s" and
// "s/it" do.
std::optional<double> convert_unit(double value, std::string_view from, std::string_view to);

}  // namespace rigfit::tune
