#pragma once

#include "base/fields.hpp"

namespace rigfit::operations {

// What is hidden of an answer. An operation tells it what the answer rests on, and passes the files that it writes
// through it; the caller passes the answer through it. This base hides nothing.
class Redaction {
 public:
  Redaction() = default;
  Redaction(const Redaction&) = delete;
  Redaction& operator=(const Redaction&) = delete;
  virtual ~Redaction() = default;

  [[nodiscard]] virtual bool is_on() const { return false; }
  [[nodiscard]] virtual std::string text(const std::string& text) const { return text; }
  // The files of a fleet are named after their nodes.
  virtual void hide_names_of(const Strings& /*files*/) {}

  // Of records that go together, each is learned before the first is redacted, so that their devices keep matching.
  template <class Record>
  void learn(const Record& record) {
    if (is_on()) learn_fields(encode(record));
  }

  template <class Record>
  Record operator()(Record record) {
    if (!is_on()) return record;
    learn(record);
    return decoded<Record>(redacted(encode(record)));
  }

 private:
  virtual void learn_fields(const Value& /*record*/) {}
  [[nodiscard]] virtual Value redacted(Value record) const { return record; }
};

}  // namespace rigfit::operations
