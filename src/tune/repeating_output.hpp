#pragma once

#include <optional>

#include "base/text.hpp"
#include "base/value.hpp"

namespace rigfit::tune {

// What one run printed, and the values that it was given, any of which it may print back.
struct Printed {
  std::string text;
  Value given;
};

// The default gate: a candidate must print whatever is the same in all of the baseline's `runs`.
//
// Texts are compared line by line and word by word. A word in which the runs differ matches any word, or any number if
// it is one. So does a number before a unit of time or a rate, since two short runs may take the same time. Where the
// runs differ in their count or order of lines, the candidate must have each line that they share, and none of
// a kind that they lack.
//
// Returns the first difference, in words.
std::optional<std::string> difference_from_repeating(const Printed& candidate, const std::vector<Printed>& runs);

}  // namespace rigfit::tune
