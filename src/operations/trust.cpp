#include "operations/trust.hpp"

#include "platform/files.hpp"
#include "resolve/lookup.hpp"

namespace rigfit::operations {

Options options_of(TrustRequest& request) {
  return {{"settings", "SETTINGS", &request.settings, "", "The file, or an app's name to look up"},
          {"revoke", "--revoke", &request.revoke, "", "Take the trust back"}};
}

void describe(Fields& fields, TrustChange& change) {
  describe_header(fields, "rigfit.trust_change", 1, change.stamp);
  fields.required("file", change.file);
  fields.required("trusted", change.is_trusted);
  fields.optional("was_trusted", change.was_trusted);
  fields.defaulted("variables", change.variables);
}

TrustChange run(const TrustRequest& request, Session& /*session*/) {
  const std::string store = required_store_folder();
  TrustChange change;
  change.stamp = Stamp::now();
  change.file = settings_file_named(request.settings);
  if (request.revoke) {
    change.was_trusted = revoke_trust(store, change.file);
    return change;
  }
  SettingsText text;
  for (const auto& [name, value] : load_noting_text(change.file, read_file, text).env) change.variables.push_back(name);
  trust(store, text);
  change.is_trusted = true;
  return change;
}

}  // namespace rigfit::operations
