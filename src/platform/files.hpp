#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "base/units.hpp"
#include "platform/descriptor.hpp"

// Paths are UTF-8 strings with '/' between their parts.
namespace rigfit {

inline constexpr int64_t max_file_bytes = 64 * MiB;

std::string parent_of(std::string_view path);
std::string file_name_of(std::string_view path);
std::string absolute_path(const std::string& path);

// `name` relative to the folder of `file`, without "." parts. Either kind of slash separates.
std::string path_beside(const std::string& file, std::string name);

struct FileStatus {
  bool is_regular = false;
  bool is_folder = false;
  int64_t bytes = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;  // which, unlike the other time, no archiver or package manager can set
  uint64_t inode = 0;
  bool has_trusted_owner = false;  // this user or root owns it, and the link to it if it is one
  bool others_can_write = false;
  bool is_read_only = false;  // by its mode, which does not bind root
};

std::optional<FileStatus> file_status(const std::string& path);  // through links
bool entry_exists(const std::string& path);                      // a dangling link counts
bool path_exists(const std::string& path);
bool is_absent(const std::string& path);  // for certain, as opposed to hidden in a folder that cannot be read
bool is_folder(const std::string& path);
bool is_program(const std::string& path);
bool is_readable(const std::string& path);
std::optional<std::string> find_program(const std::string& name);  // in the absolute folders of PATH
bool can_read_and_write(const std::string& path);
std::optional<std::string> real_path(const std::string& path);
Strings list_folder(const std::string& path);  // sorted; empty when it cannot be read
Strings read_folder(const std::string& path);  // the same, but throws unless it is read or absent

// Throws InputError, naming the file, when it cannot be read or exceeds `max_file_bytes`.
std::string read_file(const std::string& path);
std::optional<std::string> try_read_file(const std::string& path);

// For files of any size.
std::string read_start(const std::string& path, size_t max_bytes);
void read_in_blocks(const std::string& path, const std::function<void(std::string_view)>& take);

void remove_file(const std::string& path);

void rename_entry(const std::string& from, const std::string& to);  // replaces a file
void make_folders(const std::string& path);

// Readers see the old contents or the new, also after a crash. Creates missing folders and follows links.
void save_atomically(const std::string& path, std::string_view contents);

// False when the file is there already. Of several processes, on any machines, only one gets true.
bool create_exclusively(const std::string& path, std::string_view contents);

// On disk when it returns.
void append_durably(const std::string& path, std::string_view contents);

// Renames a file to the first free PATH.SUFFIX[.N], and returns that name.
std::string set_aside(const std::string& path, std::string_view suffix);

}  // namespace rigfit
