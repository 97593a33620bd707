#pragma once

#include <string>

#include "platform/sysroot.hpp"

namespace rigfit {

// Text that differs whenever this process would be shown other devices or drivers. It loads no driver, and reads no
// file that a driver answers, since those block when it is stuck.
std::string machine_cache_key(const Sysroot& root);

// The size and time of a file or folder, through links.
std::string file_cache_key(const std::string& path);

}  // namespace rigfit
