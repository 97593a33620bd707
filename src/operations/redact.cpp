#include "operations/redact.hpp"

#include "base/format.hpp"
#include "model/record_secrets.hpp"
#include "probe/redact.hpp"

namespace rigfit::operations {
namespace {

class FullRedaction final : public Redaction {
 public:
  [[nodiscard]] bool is_on() const override { return true; }
  [[nodiscard]] std::string text(const std::string& text) const override { return redactor_.redacted_text(text); }

  void hide_names_of(const Strings& files) override {
    for (size_t i = 0; i < files.size(); ++i) redactor_.hide(files[i], formatted("<file {}>", i + 1));
  }

 private:
  void learn_fields(const Value& record) override { redactor_.learn(record); }
  [[nodiscard]] Value redacted(Value record) const override {
    return redactor_.redacted(without_secrets(std::move(record)));
  }

  Redactor redactor_;
};

}  // namespace

Option redact_option(bool& is_wanted) {
  return {"redact", "--redact", &is_wanted, "", "Leave out host names, user names and paths, serial numbers and UUIDs"};
}

void start_redacting(Session& session) { session.redaction = std::make_unique<FullRedaction>(); }

}  // namespace rigfit::operations
