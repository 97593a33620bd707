#include "store/trust.hpp"

#include "base/digest.hpp"
#include "base/encoding.hpp"
#include "base/fields.hpp"
#include "base/json.hpp"
#include "model/record.hpp"
#include "platform/files.hpp"
#include "store/damage.hpp"
#include "store/store_folder.hpp"

namespace rigfit {
namespace {

constexpr const char* format = "rigfit.trust";

std::string entry_for(const std::string& store, const std::string& path) {
  return formatted("{}/trusted/{}.json", store, short_digest(real_path(path).value_or(absolute_path(path))));
}

Value texts_of(const SettingsText& settings) {
  Value::Object texts;
  for (const auto& [path, bytes] : settings.files) texts.push_back({printable(path), normalise_text(bytes)});
  return texts;
}

Value read_entry(const std::string& path) {
  const Value record = read_json_file(path);
  Fields fields(record);
  Stamp unused;
  describe_header(fields, format, 1, unused);
  return record.at("files");
}

std::string file_open_to_others(const SettingsText& settings) {
  for (const auto& [path, bytes] : settings.files) {
    const auto status = file_status(path);
    if (status && (status->others_can_write || !status->has_trusted_owner)) return path;
  }
  return {};
}

}  // namespace

std::string why_untrusted(const std::string& store, const SettingsText& settings) {
  if (const std::string open = file_open_to_others(settings); !open.empty()) return "other users can write " + open;
  const std::string entry = entry_for(store, settings.path);
  if (is_absent(entry)) return "you have not trusted it";
  try {
    const Value trusted = in_file(entry, [&] { return read_entry(entry); });
    return trusted == texts_of(settings) ? "" : "it has changed since you trusted it";
  } catch (const InputError& error) {
    return error.what();
  }
}

void trust(const std::string& store, const SettingsText& settings) {
  if (const std::string open = file_open_to_others(settings); !open.empty())
    throw InputError(0, "other users can write it, so it cannot be trusted; 'chmod go-w' closes it", open);
  const std::string entry = entry_for(store, settings.path);
  Strings unused;  // the entry is being replaced on purpose
  set_aside_if_damaged(
      entry, [&] { read_entry(entry); }, unused);
  create_store_part(store, "trusted");
  save_atomically(entry, json_document(record_of(format, "files", texts_of(settings))));
}

bool revoke_trust(const std::string& store, const std::string& path) {
  const std::string entry = entry_for(store, path);
  if (is_absent(entry)) return false;
  remove_file(entry);
  return true;
}

}  // namespace rigfit
