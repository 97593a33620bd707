#pragma once

#include <optional>
#include <string>

// The store holds programs' output, so it is closed to other users.
namespace rigfit {

// Empty for a user with no home. One that is there is closed on the way.
std::optional<std::string> store_folder();

// Comes before every write. `part` is a folder of the store, such as "tuned".
void create_store_part(const std::string& store, const std::string& part);

}  // namespace rigfit
