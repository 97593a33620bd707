#pragma once

#include "tune/execution.hpp"
#include "tune/job.hpp"

// Compares what a program wrote with what its baseline wrote.
namespace rigfit::tune {

std::string stream_of(const Execution& run, Stream stream);

// Each returns the first difference, in words.
std::optional<std::string> compare_exactly(std::string_view found, std::string_view expected);

// The numbers must be close, and the words between them the same, apart from spaces.
std::optional<std::string> compare_numbers(std::string_view found, std::string_view expected,
                                           const Closeness& closeness);

// .npy files, raw arrays of `type`, or else text with numbers in it. `type` also names an .npy file's opaque type.
std::optional<std::string> compare_files(std::string_view found, std::string_view expected, std::optional<Number> type,
                                         const Closeness& closeness);

}  // namespace rigfit::tune
