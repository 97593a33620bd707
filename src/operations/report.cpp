#include "operations/report.hpp"

#include "base/format.hpp"
#include "operations/out_file.hpp"
#include "platform/files.hpp"
#include "report/page.hpp"

namespace rigfit::operations {
namespace {

void add_record(const RecordSource& record, report::Contents& contents) {
  if (record.holds_tunings()) {
    for (Tuning& tuning : record.tunings()) contents.tunings.push_back(std::move(tuning));
  } else {
    Profile machine = record.machine();
    contents.profiles.push_back({file_name_of(record.name), std::move(machine)});
  }
}

void redact(report::Contents& contents, Redaction& redaction) {
  for (const auto& [file, profile] : contents.profiles) redaction.learn(profile);
  redaction.learn(contents.tunings);
  size_t number = 0;
  for (auto& [file, profile] : contents.profiles) {
    file = formatted("profile {}", ++number);
    profile = redaction(std::move(profile));
  }
  contents.tunings = redaction(std::move(contents.tunings));
  for (std::string& reason : contents.skipped) reason = redaction.text(reason);
}

}  // namespace

Options options_of(ReportRequest& request) {
  return {{"records", "PROFILE", &request.records, "", "Profiles, which are overlaid, and tuning records"},
          {"out", "--out", &request.out, "FILE", "The page (default rigfit-report.html)"}};
}

std::string run(const ReportRequest& request, Session& session) {
  const Strings names = names_of(request.records);
  std::optional<OutFile> out;
  if (request.out) out.emplace(*request.out, report_kind, names, session);
  session.redaction->hide_names_of(names);
  report::Contents contents;
  for (const RecordSource& record : request.records) {
    try {
      add_record(record, contents);
    } catch (const InputError& error) {
      if (names.size() == 1) throw;
      session.warn(contents.skipped.emplace_back(error.what()) + "; that file is skipped");
    }
  }
  if (contents.skipped.size() == names.size()) throw InputError(0, "there is no record to report on");
  if (session.redaction->is_on()) redact(contents, *session.redaction);
  std::string page = report::page(contents);
  if (out) out->write(page);
  return page;
}

}  // namespace rigfit::operations
