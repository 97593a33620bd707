#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rigfit {

// A new folder for this user alone, among the system's temporary files. Empty where none can be made.
std::optional<std::string> make_temporary_folder(std::string_view name_start);

// As much as can be removed. It follows no link.
void remove_tree(const std::string& folder);

}  // namespace rigfit
