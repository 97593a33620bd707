#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/out_file.hpp"
#include "cli/redaction.hpp"
#include "export/formats.hpp"
#include "model/record_secrets.hpp"
#include "platform/files.hpp"
#include "select/mesh_llm.hpp"
#include "views/tuning_views.hpp"

namespace rigfit::cli {
namespace {

const Strings& formats() {
  static const Strings all = {"prometheus", "nfd", "csv", "markdown", "mesh-llm", "qualia", "t4", "json", "cbor"};
  return all;
}

std::string exported(const std::string& format, const Strings& files, Redaction redaction) {
  if (files.size() > (format == "qualia" ? 2 : 1))
    throw InputError(0, formatted("{} is made from {}", format, format == "qualia" ? "two files" : "one file"));
  if (format == "json" || format == "cbor") {
    const Value record = redaction(without_secrets(read_json_file(files.front())));
    return format == "json" ? json_document(record) : cbor_document(record);
  }
  std::optional<Profile> profile;
  std::vector<Tuning> tunings;
  for (const std::string& file : files) {
    if (is_tuning_record(file)) {
      tunings = load_tunings(file);
    } else {
      profile = load_machine(file);
    }
  }
  redaction.learn(profile);
  redaction.learn(tunings);
  if (profile) profile = redaction(std::move(*profile));
  tunings = redaction(std::move(tunings));
  if (format == "csv") return as_csv(profile ? rows_of(*profile) : rows_of(tunings));
  if (format == "markdown") return profile ? as_markdown(*profile) : as_markdown(tunings);
  if ((format == "t4" || format == "qualia") && tunings.size() != 1)
    throw InputError(0, formatted("{} needs a tuning record of one context{}", format,
                                  format == "qualia" ? ", beside the profile" : ""));
  if (format == "t4") return json_document(tuning_as_t4(tunings.front()));
  if (!profile) throw InputError(0, formatted("{} needs a profile or a host", format));
  if (format == "prometheus") return as_prometheus(*profile);
  if (format == "nfd") return as_node_features(*profile);
  return json_document(format == "qualia" ? as_qualia(*profile, tunings.front()) : as_mesh_llm(profile->host));
}

ExitCode run(const Arguments& arguments) {
  const std::string format = lowercase(arguments.one("--to").value_or(""));
  if (!has(formats(), format))
    throw InputError(0, "--to: " + (format.empty() ? "choose one of " + join(formats(), ", ")
                                                   : unknown_name("format", format, formats())));
  Strings files = arguments.all("FILE");
  if (const auto tuning = arguments.one("--tuning")) files.push_back(*tuning);
  const std::string text = exported(format, files, Redaction(arguments));
  if (const auto out = arguments.one("--out")) {
    OutFile(*out, kind_of_output(text), files).write(text);
  } else {
    print(text);
  }
  return ExitCode::done;
}

}  // namespace

Command export_command() {
  using Takes = Option::Takes;
  return {"export",
          "Write a record in another format",
          {{"FILE", Takes::many, "", "A profile, host or tuning record; for qualia a profile and a tuning record"},
           {"--to", Takes::one, "FORMAT", join(formats(), ", ")},
           {"--tuning", Takes::one, "FILE", "The tuning record for qualia, if it is not among the files"},
           {"--out", Takes::one, "FILE", "Write this file, or replace an earlier export of the same kind"},
           redact_option()},
          run};
}

}  // namespace rigfit::cli
