#pragma once

#include "tune/kernel/candidate.hpp"

namespace rigfit::tune {

// Throws Failure::bad_input where the compiler's account of the kernel's parameters shows that they differ.
void require_fitting(const std::vector<Argument>& arguments, const Kernel& kernel);

}  // namespace rigfit::tune
