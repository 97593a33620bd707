#pragma once

#include "base/numbers.hpp"

// A kernel's inputs and expected outputs: .npy files under any name, or raw little-endian elements.
namespace rigfit::tune {

// How many elements it holds. Throws InputError, naming the file, unless it is whole and of that type.
int64_t array_file_count(const std::string& path, Number type);

std::vector<std::byte> read_array_file(const std::string& path, Number type);

// As a job spells it: "f32".
std::string short_name(Number type);
Number type_named(const std::string& name, int line);

// How far an output of this type may differ from its reference, unless the job says.
double usual_rtol(Number type);

}  // namespace rigfit::tune
