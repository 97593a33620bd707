#include "platform/drafts.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "platform/files.hpp"

namespace rigfit {
namespace {

constexpr int64_t abandoned_after_ns = int64_t{3600} * 1'000'000'000;  // a younger one may have a writer on any machine

}  // namespace

// Thread ids repeat between the hosts of a shared folder, so the clock is in the name too.
std::string draft_path(const std::string& target, uint64_t thread_id) {
  return formatted("{}/.{}.rigfit-{}-{:.0f}.tmp", parent_of(target), file_name_of(target), thread_id,
                   now_seconds() * 1e6);
}

void remove_abandoned_drafts(const std::string& saved) {
  const std::string folder = parent_of(saved);
  const auto now = file_status(saved);
  if (!now) return;
  for (const std::string& name : list_folder(folder)) {
    const auto draft = glob_match(".*.rigfit-*-*.tmp", name) ? file_status(folder + "/" + name) : std::nullopt;
    try {
      if (draft && draft->modified_ns < now->modified_ns - abandoned_after_ns) remove_file(folder + "/" + name);
    } catch (const Error&) {
      continue;  // another process came first, or it is another user's
    }
  }
}

}  // namespace rigfit
