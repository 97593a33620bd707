#include "operations/promote.hpp"

#include "base/format.hpp"
#include "operations/out_file.hpp"
#include "platform/files.hpp"
#include "platform/locks.hpp"
#include "platform/user_files.hpp"
#include "resolve/settings_file.hpp"
#include "resolve/whereabouts.hpp"
#include "views/settings_edit.hpp"

namespace rigfit::operations {
namespace {

void add_to(const std::string& out, const Promotion& promotion, Session& session) {
  // Beside the file, where promotions from every user and store meet. It goes again, so it is never committed.
  const std::string target = real_path(out).value_or(out);
  const FileLock lock(formatted("{}/.{}.rigfit-lock", parent_of(target), file_name_of(target)), FileLock::IfHeld::wait,
                      FileLock::Afterwards::remove);
  const std::string old = path_exists(out) ? read_file(out) : "";
  std::string bytes;
  Strings notes;
  try {
    bytes = old.empty() ? promotion.text() : with_entries(old, promotion.entries, notes);
    load_policy(out, [&](const std::string& path) { return path == out ? bytes : read_file(path); });
  } catch (const InputError& error) {
    throw InputError(0, "it is left as it was, since with the new entries it would not load: " + error.cause(), out);
  }
  session.warn_all(notes);
  save_keeping_identity(out, bytes);
}

}  // namespace

Options options_of(PromoteRequest& request) {
  return {{"records", "TUNING", &request.records, "", "Tuning records of one app"},
          {"out", "--out", &request.out, "FILE",
           "Add the entries to this settings file or update them there, or create it"}};
}

std::string run(const PromoteRequest& request, Session& session) {
  const auto& out = request.out;
  if (out) require_own_output(*out, names_of(request.records), session);
  std::vector<std::pair<std::string, Tuning>> records;
  for (const RecordSource& record : request.records) {
    for (Tuning& tuning : record.tunings()) records.emplace_back(record.name, (*session.redaction)(std::move(tuning)));
  }
  const bool is_to_file = out && !is_stream(*out);
  const Promotion promotion = promote(records, is_to_file ? project_of(*out) : "");
  session.warn_all(promotion.notes);
  if (promotion.entries.empty()) return {};
  if (is_to_file) {
    session.without_interruption([&] { add_to(*out, promotion, session); });
  } else if (out) {
    write_to_stream(*out, promotion.text());
  }
  return promotion.text();
}

}  // namespace rigfit::operations
