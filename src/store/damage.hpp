#pragma once

#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"

// What becomes of a stored file that cannot be read. A reader names it and goes without. A writer sets it aside.
namespace rigfit {

// It has a newer version, or a name that this release does not know. Such a file is sound, and stays where it is.
bool is_from_newer_release(const InputError& error);

// Comes before every write that would replace a stored file. If `read` throws InputError, the file is renamed to
// PATH.unreadable, with a line in `warnings`. For a file from a newer release, that error is thrown on.
void set_aside_if_damaged(const std::string& path, const std::function<void()>& read, Strings& warnings);

// For a file whose sound parts must stay in place all the while. Returns the name of the copy.
std::string copy_aside(const std::string& path, std::string_view contents);

}  // namespace rigfit
