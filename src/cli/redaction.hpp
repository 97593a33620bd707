#pragma once

#include "base/fields.hpp"
#include "cli/command.hpp"
#include "probe/redact.hpp"

namespace rigfit::cli {

Option redact_option();

// What --redact asks for. Without that flag, everything passes as it is.
class Redaction {
 public:
  explicit Redaction(const Arguments& arguments);

  // Of records that go together, each is learned before the first is redacted.
  template <class Record>
  void learn(const Record& record) {
    if (redactor_) redactor_->learn(encode(record));
  }

  template <class Record>
  Record operator()(Record record) {
    if (!redactor_) return record;
    learn(record);
    return decoded<Record>(redacted(encode(record)));
  }

  // The files of a fleet are named after their nodes.
  void hide_names_of(const Strings& files);
  [[nodiscard]] std::string text(const std::string& text) const;

  // Prints a record as JSON with --json, and else `summary`, which tells of the same.
  void print(const Value& record, const std::string& summary);

 private:
  [[nodiscard]] Value redacted(Value record) const;

  std::optional<Redactor> redactor_;
  bool as_json_;
};

}  // namespace rigfit::cli
