#pragma once

#include <exception>

namespace rigfit {

// Thrown when the user has asked to stop.
struct Cancelled : std::exception {};

}  // namespace rigfit
