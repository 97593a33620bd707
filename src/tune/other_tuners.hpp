#pragma once

#include "model/tuning.hpp"

namespace rigfit::tune {

// The trials of a T4 results file or of a cache of Kernel Tuner's, with times in seconds. Throws InputError.
std::vector<Trial> trials_of_other_tuner(const Value& document);

// Also takes a cache whose tuner is still running or was killed, which lacks its closing braces.
Value parse_other_tuners_json(std::string_view text);

bool is_of_other_tuner(const Value& document);

}  // namespace rigfit::tune
