#pragma once

#include "tune/pattern.hpp"

namespace rigfit::tune {

struct PrintedNumber {
  double value = 0;
  std::string unit;  // the word after it, which need not be one
};

// The number that a pattern found in `text`. It looks at what stands around the match too, since a pattern that was
// written for one spelling finds a part of another. Throws Failure::wrong_result, naming what is ambiguous.
PrintedNumber read_printed_number(std::string_view text, const Pattern::Match& match);

// From a text that is the number and perhaps its unit.
PrintedNumber read_printed_number(std::string_view text);

}  // namespace rigfit::tune
