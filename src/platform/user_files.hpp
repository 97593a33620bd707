#pragma once

#include <string>
#include <string_view>

// Writing to a path that the user named, which may be anything.
namespace rigfit {

// A pipe, a device, or a name for one of this process's descriptors such as /dev/stdout.
bool is_stream(const std::string& path);
void write_to_stream(const std::string& path, std::string_view contents);

// Throws InputError unless a save stands a chance, so that long work is not lost to a mistyped path.
void require_writable(const std::string& path);

// Like `save_atomically`, but a file that is there keeps its owner, group, access list and other names. Where a new
// file could not have those, it is written in place.
void save_keeping_identity(const std::string& path, std::string_view contents);

}  // namespace rigfit
