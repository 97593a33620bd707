#include "backends/compiler_folder.hpp"

#include <utility>

#include "base/error.hpp"
#include "platform/temporary_folders.hpp"

namespace rigfit {
namespace {

constexpr std::string_view name_start = "rigfit-compiler-";
// A file system without locks shows a folder's use only by its time.
constexpr int64_t abandoned_after_ns = int64_t{3600} * 1'000'000'000;

bool is_locked(const std::string& folder) {
  try {
    const FileLock lock(folder + "/lock", FileLock::IfHeld::fail);
    return false;
  } catch (const Error&) {
    return true;
  }
}

// A rigfit that is itself killed leaves its folder.
void remove_abandoned_beside(const std::string& fresh) {
  const auto now = file_status(fresh);
  if (!now) return;
  for (const std::string& name : list_folder(parent_of(fresh))) {
    const std::string folder = parent_of(fresh) + "/" + name;
    const auto status = name.starts_with(name_start) ? file_status(folder) : std::nullopt;
    if (status && status->has_trusted_owner && status->modified_ns < now->modified_ns - abandoned_after_ns &&
        !is_locked(folder))
      remove_tree(folder);
  }
}

}  // namespace

CompilerFolder::CompilerFolder(const Device& device, Backend backend) {
  const bool is_amd_gpu = device.vendor == "amd" && device.is_gpu();
  if (backend != Backend::hip && (backend != Backend::opencl || !is_amd_gpu)) return;
  path_ = make_temporary_folder(name_start).value_or("");
  if (path_.empty()) return;
  remove_abandoned_beside(path_);
  try {
    in_use_.emplace(path_ + "/lock");
  } catch (const Error&) {
    remove_tree(std::exchange(path_, {}));
  }
}

CompilerFolder::~CompilerFolder() {
  in_use_.reset();  // Windows removes no folder with an open file
  if (!path_.empty()) remove_tree(path_);
}

EnvironmentChanges CompilerFolder::added_to(EnvironmentChanges changes) const {
  if (!path_.empty()) changes["TMPDIR"] = changes["TMP"] = path_;
  return changes;
}

}  // namespace rigfit
