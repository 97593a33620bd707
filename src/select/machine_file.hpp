#pragma once

#include "model/profile.hpp"

namespace rigfit {

// A rigfit host or profile, or a mesh-llm host profile. Only a profile has measurements.
Profile load_machine(const std::string& path);

}  // namespace rigfit
