#pragma once

#include <string>

namespace rigfit {

// Creates it, and any folder above it that is missing, for this user alone.
void make_private_folders(const std::string& path);

// Takes all access from other users. Returns false for a folder that is not this user's to close, such as /tmp.
bool close_to_others(const std::string& folder);

}  // namespace rigfit
