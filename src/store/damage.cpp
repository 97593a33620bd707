#include "store/damage.hpp"

#include "base/format.hpp"
#include "platform/files.hpp"
#include "platform/locks.hpp"

namespace rigfit {
namespace {

constexpr std::string_view suffix = "unreadable";

std::optional<std::string> damage_of(const std::string& path, const std::function<void()>& read) {
  const auto status = file_status(path);
  if (!status) return std::nullopt;
  if (!status->is_regular) return path + ": it is not a file";
  try {
    in_file(path, read);
    return std::nullopt;
  } catch (const InputError& error) {
    if (is_from_newer_release(error)) throw;
    return error.what();
  }
}

}  // namespace

bool is_from_newer_release(const InputError& error) { return error.kind() != InputError::Kind::malformed; }

void set_aside_if_damaged(const std::string& path, const std::function<void()>& read, Strings& warnings) {
  if (!damage_of(path, read)) return;
  // Another writer may have seen the damage too, and have put a sound file there by now.
  const FileLock lock(parent_of(path) + "/.aside.lock");
  if (const auto damage = damage_of(path, read))
    warnings.push_back(formatted("{}; that file is kept as {}", *damage, set_aside(path, suffix)));
}

std::string copy_aside(const std::string& path, std::string_view contents) {
  std::string name = formatted("{}.{}", path, suffix);
  for (int number = 2; !create_exclusively(name, contents); ++number)
    name = formatted("{}.{}.{}", path, suffix, number);
  return name;
}

}  // namespace rigfit
