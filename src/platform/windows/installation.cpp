#include "platform/installation.hpp"

#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "platform/windows/win32.hpp"

namespace rigfit {

// DLLs are installed beside programs, so there is no other folder to try.
std::optional<std::string> find_installed_program(const std::string& name) {
  static const wchar_t inside_this_module = 0;
  for (const auto& file : {file_holding(&inside_this_module), win32::module_path(nullptr)}) {
    if (auto program = file ? program_file(path_beside(*file, name + ".exe")) : std::nullopt) return program;
  }
  return find_program(name + ".exe");
}

std::optional<std::string> file_holding(const void* code) {
  HMODULE module = nullptr;
  if (!::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            static_cast<const wchar_t*>(code), &module))
    return std::nullopt;
  return win32::module_path(module);
}

}  // namespace rigfit
