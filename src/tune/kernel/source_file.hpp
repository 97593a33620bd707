#pragma once

#include <string>

namespace rigfit::tune {

// A kernel's source, as UTF-8 with LF. Its comments may be in any encoding. Throws InputError when its code is not
// UTF-8, since the compiler would be given other bytes than the file has.
std::string read_source_file(const std::string& path);

}  // namespace rigfit::tune
