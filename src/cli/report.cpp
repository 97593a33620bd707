#include "base/error.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/out_file.hpp"
#include "cli/redaction.hpp"
#include "platform/files.hpp"
#include "report/page.hpp"
#include "select/mesh_llm.hpp"

namespace rigfit::cli {
namespace {

void add_record(const std::string& file, report::Contents& contents) {
  if (is_tuning_record(file)) {
    for (Tuning& tuning : load_tunings(file)) contents.tunings.push_back(std::move(tuning));
  } else {
    contents.profiles.push_back({file_name_of(file), load_machine(file)});
  }
}

void redact(report::Contents& contents, const Arguments& arguments) {
  if (!arguments.has("--redact")) return;
  Redaction redaction(arguments);
  redaction.hide_names_of(arguments.all("PROFILE"));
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

ExitCode run(const Arguments& arguments) {
  const Strings& files = arguments.all("PROFILE");
  const OutFile out(arguments.one("--out").value_or("rigfit-report.html"), report_kind, files);
  report::Contents contents;
  for (const std::string& file : files) {
    try {
      add_record(file, contents);
    } catch (const InputError& error) {
      if (files.size() == 1) throw;
      warn(contents.skipped.emplace_back(error.what()) + "; that file is skipped");
    }
  }
  if (contents.skipped.size() == files.size()) throw InputError(0, "there is no record to report on");
  redact(contents, arguments);
  out.write(report::page(contents));
  print_to_error("Wrote " + printable(out.path()) + "\n");
  return ExitCode::done;
}

}  // namespace

Command report_command() {
  return {"report",
          "Write profiles and tuning records as one HTML page that works offline",
          {{"PROFILE", Option::Takes::many, "", "Profiles, which are overlaid, and tuning records"},
           {"--out", Option::Takes::one, "FILE", "The page (default rigfit-report.html)"},
           redact_option()},
          run};
}

}  // namespace rigfit::cli
