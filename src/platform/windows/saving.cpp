#include "base/error.hpp"
#include "base/format.hpp"
#include "platform/conventions.hpp"
#include "platform/drafts.hpp"
#include "platform/files.hpp"
#include "platform/private_folders.hpp"
#include "platform/user_files.hpp"
#include "platform/windows/win32.hpp"

namespace rigfit {
namespace {

using namespace win32;

Error cannot(std::string_view action, const std::string& path) {
  return {Failure::machine, formatted("cannot {} {}: {}", action, path, last_os_error())};
}

// A reader or a virus scanner that has either file open blocks the move for a moment.
bool move_file(const std::string& from, const std::string& to, DWORD flags) {
  for (const double give_up = now_seconds() + 2;; ::Sleep(10)) {
    if (::MoveFileExW(native_path(from).c_str(), native_path(to).c_str(), flags | MOVEFILE_WRITE_THROUGH)) return true;
    const DWORD cause = ::GetLastError();
    if ((cause != ERROR_ACCESS_DENIED && cause != ERROR_SHARING_VIOLATION) || now_seconds() > give_up) return false;
  }
}

// Leaves no draft behind, and the cause of a failure in the last error.
bool save_through_draft(const std::string& target, std::string_view contents, DWORD move_flags) {
  make_folders(parent_of(target));
  const std::string draft = draft_path(target, ::GetCurrentThreadId());
  Descriptor file = open_file(draft, GENERIC_WRITE, CREATE_NEW);
  if (!file.is_open()) return false;
  const bool written = write_all(file, contents) && ::FlushFileBuffers(handle(file));
  file = Descriptor();
  if (written && move_file(draft, target, move_flags)) {
    remove_abandoned_drafts(target);
    return true;
  }
  const DWORD cause = ::GetLastError();
  ::DeleteFileW(native_path(draft).c_str());
  ::SetLastError(cause);
  return false;
}

// Such as NUL, CON or a named pipe.
bool is_device(const std::string& path) {
  const auto full = text_from(
      [&](wchar_t* to, DWORD size) { return ::GetFullPathNameW(native_path(path).c_str(), size, to, nullptr); });
  return full && full->starts_with(LR"(\\.\)");
}

}  // namespace

void make_folders(const std::string& path) {
  if (path_exists(path)) return;
  if (parent_of(path) != path) make_folders(parent_of(path));
  if (!::CreateDirectoryW(native_path(path).c_str(), nullptr) && ::GetLastError() != ERROR_ALREADY_EXISTS)
    throw cannot("create", path);
}

// A folder takes its access list from the one above, and the user's own are closed already.
void make_private_folders(const std::string& path) { make_folders(path); }

bool close_to_others(const std::string& folder) { return is_folder(folder); }

void rename_entry(const std::string& from, const std::string& to) {
  if (!move_file(from, to, MOVEFILE_REPLACE_EXISTING)) throw cannot("rename", from);
}

bool is_stream(const std::string& path) { return is_device(path); }

void write_to_stream(const std::string& path, std::string_view contents) {
  if (!write_all(open_file(path, GENERIC_WRITE), contents)) throw cannot("write", path);
}

void remove_file(const std::string& path) {
  if (!::DeleteFileW(native_path(path).c_str())) throw cannot("remove", path);
}

void require_writable(const std::string& path) {
  if (path.empty()) throw InputError(0, "the output file's name is empty");
  if (is_device(path)) return;
  if (is_folder(path) || with_forward_slashes(path).ends_with('/'))
    throw InputError(0, "is a folder; name a file", path);
  std::string nearest = path;
  while (!path_exists(nearest) && parent_of(nearest) != nearest) nearest = parent_of(nearest);
  if (nearest != path && !is_folder(nearest)) throw InputError(0, nearest + " is not a folder", path);
  const DWORD access = nearest == path || nearest == parent_of(path) ? FILE_WRITE_DATA : FILE_ADD_SUBDIRECTORY;
  // Only a refusal counts: Wine and some shares cannot open a folder in this way at all.
  if (!open_file(nearest, access, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS).is_open() &&
      ::GetLastError() == ERROR_ACCESS_DENIED)
    throw InputError(0, "cannot write it: " + last_os_error(), path);
}

void save_atomically(const std::string& path, std::string_view contents) {
  if (!save_through_draft(real_path(path).value_or(path), contents, MOVEFILE_REPLACE_EXISTING))
    throw cannot("save", path);
}

// ReplaceFile carries the access list and attributes over.
void save_keeping_identity(const std::string& path, std::string_view contents) {
  const auto target = real_path(path);
  if (!target) return save_atomically(path, contents);
  const std::string draft = draft_path(*target, ::GetCurrentThreadId());
  save_atomically(draft, contents);
  if (::ReplaceFileW(native_path(*target).c_str(), native_path(draft).c_str(), nullptr, REPLACEFILE_IGNORE_MERGE_ERRORS,
                     nullptr, nullptr) ||
      move_file(draft, *target, MOVEFILE_REPLACE_EXISTING))
    return;
  const Error failure = cannot("save", path);
  ::DeleteFileW(native_path(draft).c_str());
  throw Error(failure);
}

bool create_exclusively(const std::string& path, std::string_view contents) {
  if (save_through_draft(path, contents, 0)) return true;
  if (::GetLastError() != ERROR_ALREADY_EXISTS && ::GetLastError() != ERROR_FILE_EXISTS) throw cannot("create", path);
  return false;
}

void append_durably(const std::string& path, std::string_view contents) {
  const Descriptor file = open_file(path, FILE_APPEND_DATA);
  if (!write_all(file, contents) || !::FlushFileBuffers(handle(file))) throw cannot("write", path);
}

}  // namespace rigfit
