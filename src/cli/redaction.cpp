#include "cli/redaction.hpp"

#include "base/format.hpp"
#include "base/json.hpp"
#include "cli/console.hpp"
#include "model/record_secrets.hpp"

namespace rigfit::cli {

Option redact_option() {
  return {"--redact", Option::Takes::nothing, "",
          "Leave out host names, user names and paths, serial numbers and UUIDs"};
}

Redaction::Redaction(const Arguments& arguments)
    : as_json_(arguments.values.contains("--json") && arguments.has("--json")) {
  if (arguments.values.contains("--redact") && arguments.has("--redact")) redactor_.emplace();
}

Value Redaction::redacted(Value record) const { return redactor_->redacted(without_secrets(std::move(record))); }

void Redaction::hide_names_of(const Strings& files) {
  for (size_t i = 0; redactor_ && i < files.size(); ++i) redactor_->hide(files[i], formatted("<file {}>", i + 1));
}

std::string Redaction::text(const std::string& text) const { return redactor_ ? redactor_->redacted_text(text) : text; }

void Redaction::print(const Value& record, const std::string& summary) {
  learn(record);
  cli::print(as_json_ ? json_document((*this)(record)) : text(summary));
}

}  // namespace rigfit::cli
