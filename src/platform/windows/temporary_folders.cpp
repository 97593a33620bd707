#include "platform/temporary_folders.hpp"

#include "base/format.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "platform/windows/win32.hpp"

namespace rigfit {

// The user's temporary folder is private already, so a name need only be new.
std::optional<std::string> make_temporary_folder(std::string_view name_start) {
  const auto parent = win32::text_from([](wchar_t* to, DWORD size) { return ::GetTempPathW(size, to); });
  for (int taken = 0; parent; ++taken) {
    std::string path = with_forward_slashes(
        formatted("{}{}{}-{}", win32::narrow(*parent), name_start, ::GetCurrentProcessId(), taken));
    if (::CreateDirectoryW(win32::native_path(path).c_str(), nullptr) != 0) return path;
    if (::GetLastError() != ERROR_ALREADY_EXISTS) break;
  }
  return std::nullopt;
}

void remove_tree(const std::string& folder) {
  const std::wstring native = win32::native_path(folder);
  const DWORD kind = ::GetFileAttributesW(native.c_str()) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT);
  if (kind == FILE_ATTRIBUTE_DIRECTORY) {  // and not a link to one
    for (const std::string& name : list_folder(folder)) remove_tree(folder + "/" + name);
  }
  if (::RemoveDirectoryW(native.c_str()) == 0) ::DeleteFileW(native.c_str());
}

}  // namespace rigfit
