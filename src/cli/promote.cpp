#include "base/format.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/out_file.hpp"
#include "cli/redaction.hpp"
#include "platform/files.hpp"
#include "platform/locks.hpp"
#include "platform/terminal.hpp"
#include "platform/user_files.hpp"
#include "resolve/settings_file.hpp"
#include "resolve/whereabouts.hpp"
#include "views/settings_edit.hpp"

namespace rigfit::cli {
namespace {

void add_to(const std::string& out, const Promotion& promotion) {
  // Beside the file, where promotions from every user and store meet. It goes again, so it is never committed.
  const std::string target = real_path(out).value_or(out);
  const InterruptsDeferred whole;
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
  for (const std::string& note : notes) warn(note);
  save_keeping_identity(out, bytes);
}

ExitCode run(const Arguments& arguments) {
  const auto out = arguments.one("--out");
  if (out) require_own_output(*out, arguments.all("TUNING"));
  Redaction redaction(arguments);
  std::vector<std::pair<std::string, Tuning>> records;
  for (const std::string& file : arguments.all("TUNING")) {
    for (Tuning& tuning : load_tunings(file)) records.emplace_back(file, redaction(std::move(tuning)));
  }
  const Promotion promotion = promote(records, out && !is_stream(*out) ? project_of(*out) : "");
  for (const std::string& note : promotion.notes) warn(note);
  if (promotion.entries.empty()) return ExitCode::negative;
  if (!out) {
    print(promotion.text());
  } else if (is_stream(*out)) {
    write_to_stream(*out, promotion.text());
  } else {
    add_to(*out, promotion);
  }
  return ExitCode::done;
}

}  // namespace

Command promote_command() {
  return {"promote",
          "Turn tuning records into recipes and class defaults",
          {{"TUNING", Option::Takes::many, "", "Tuning records of one app"},
           {"--out", Option::Takes::one, "FILE",
            "Add the entries to this settings file or update them there, or create it"},
           redact_option()},
          run};
}

}  // namespace rigfit::cli
