#include "probe/redact.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace rigfit {
namespace {

constexpr size_t npos = std::string_view::npos;

bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
bool is_hex_or_dash(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F') || c == '-'; }

bool is_system_path(std::string_view path) {
  static const Strings places = words("/usr/ /lib/ /lib64/ /bin/ /dev/ /sys/ /proc/ /etc/ /opt/rocm /opt/cuda");
  return std::any_of(places.begin(), places.end(), [&](const auto& place) { return path.starts_with(place); }) &&
         !contains(path, "/home/");
}

bool starts_path(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  const bool has_drive = rest.size() > 2 && is_letter(rest[0]) && rest[1] == ':' && (rest[2] == '/' || rest[2] == '\\');
  const bool has_root = rest.size() > 1 && (rest[0] == '/' || rest.starts_with("\\\\")) && rest[1] != ' ';
  const bool follows_flag =
      at >= 2 && text[at - 2] == '-' && is_letter(text[at - 1]) && (at == 2 || text[at - 3] == ' ');
  return (has_drive || has_root) && (at == 0 || follows_flag || contains(" \t\n\"'`([,;=:", text.substr(at - 1, 1)));
}

// A folder's name may hold spaces, brackets and apostrophes, so a path goes on while another of its slashes follows.
size_t path_length(std::string_view text, size_t known) {
  const size_t start = std::max<size_t>(known, 2);
  size_t last_slash = known;
  for (size_t at = start; at < text.size() && !contains("\t\n\"`:;,", text.substr(at, 1)); ++at) {
    const bool is_slash = text[at] == '/' || text[at] == '\\';
    if (is_slash && contains(" '(=", text.substr(at - 1, 1))) break;  // that is the next path
    if (is_slash) last_slash = at;
    const std::string_view rest = text.substr(at);
    if (rest.starts_with(" ./") || (rest.starts_with(" -") && !rest.starts_with(" - "))) break;  // the next argument
  }
  return std::min(text.find_first_of(" \t\n\"'`):;,", std::max(last_slash, start)), text.size());
}

// Of a path that starts after a quote: up to the closing one. A shell spells a quote within quotes as '\''.
std::optional<size_t> quoted_length(std::string_view text, char quote) {
  constexpr std::string_view inner_quote = R"('\'')";
  for (size_t at = 0; at < text.size() && text[at] != '\n'; ++at) {
    if (text.substr(at).starts_with(inner_quote)) {
      at += inner_quote.size() - 1;
    } else if (text[at] == quote && (at + 1 == text.size() || !is_letter(text[at + 1]))) {
      return at;
    }
  }
  return std::nullopt;
}

bool is_identifier_key(const std::string& key) {
  const std::string name = lowercase(key);
  return contains(name, "uuid") || contains(name, "serial") || has({"unique_id", "hive_id", "luid"}, name);
}

// These hold rigfit's own words and vendors' names, which a user called "nvidia" must not spoil.
bool holds_fixed_words(const std::string& key, const Value& owner) {
  static const Strings keys = words(
      "format status kind backend verdict unit method origin goal level os arch vendor target_triple id device parent "
      "flags features tiers created kernel_driver partition_kind cause device_nodes rigfit_version");
  return has(keys, key) || (key == "name" && owner.find("level") == nullptr);
}

// A parameter called "serial" is no serial number.
bool holds_users_keys(const std::string& key) {
  static const Strings keys = words("config context values env from to from_config to_config");
  return has(keys, key);
}

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != npos; at = text.find(from, at + to.size())) text.replace(at, from.size(), to);
}

}  // namespace

Redactor::Redactor() {
  learn_text("hostname", host_name());
  for (const char* variable : {"USER", "LOGNAME", "USERNAME", "SUDO_USER"})
    learn_name(environment_variable(variable).value_or(""), "<user>");
  if (const auto home = home_folder()) {
    learn_folder(*home);
    learn_name(file_name_of(*home), "<user>");
  }
  learn_folder(real_path(".").value_or(""));
  for (const char* variable : {"PATH", "LD_LIBRARY_PATH", "RIGFIT_HOME", "TMPDIR"}) {
    for (const std::string& folder : split_path_list(environment_variable(variable).value_or(""))) learn_folder(folder);
  }
}

void Redactor::hide(const std::string& text, const std::string& replacement) {
  if (!text.empty()) identifiers_.emplace(text, replacement);
}

void Redactor::learn_name(const std::string& name, const char* replacement) {
  if (name.size() > 1) names_.emplace(lowercase(name), replacement);
}

void Redactor::learn_folder(std::string_view folder) {
  if (folder.size() > 1 && starts_path(folder, 0) && !is_system_path(std::string(folder) + "/"))
    add_once(folders_, std::string(folder.substr(0, folder.find_last_not_of("/\\") + 1)));
}

void Redactor::learn_text(const std::string& key, const std::string& text) {
  if (key == "hostname") {
    learn_name(text, "<host>");
    learn_name(split(text, '.').front(), "<host>");
  }
  constexpr size_t shortest_identifier = 6;
  if (is_identifier_key(key) && text.size() >= shortest_identifier)
    hide(text, contains(key, "serial") ? "<serial>" : "<uuid>");
  if (text.starts_with("uuid:") && !contains(text, " ") && !identifiers_.contains(text))
    hide(text, formatted("gpu:{}", next_gpu_++));
  if (has({"path", "library", "file", "job_file", "python"}, key))
    learn_folder(text.substr(0, text.find_last_of("/\\")));
  if (key == "folder") learn_folder(text);
  for (const std::string_view homes : {"/home/", "/Users/", "\\Users\\"}) {
    for (size_t at = text.find(homes); at != npos; at = text.find(homes, at + 1)) {
      const std::string_view rest = std::string_view(text).substr(at + homes.size());
      const size_t length = rest.find_first_of("/\\\"\n:;,");
      const std::string name(rest.substr(
          0, length != npos && contains("/\\", rest.substr(length, 1)) ? length : rest.find_first_of(" \"'\n:;,")));
      learn_name(name, "<user>");
    }
  }
}

void Redactor::learn(const Value& record) {
  if (record.is_array()) {
    for (const Value& item : record.items()) learn(item);
  }
  if (record.is_text()) learn_text("", record.text());
  if (!record.is_object()) return;
  // A host's devices are numbered by their place, as --device counts them.
  if (const Value* devices = record.find("devices"); devices != nullptr && devices->is_array()) {
    for (size_t i = 0; i < devices->items().size(); ++i) {
      const Value* id = devices->items()[i].is_object() ? devices->items()[i].find("id") : nullptr;
      if (id != nullptr && id->is_text() && id->text().starts_with("uuid:")) hide(id->text(), formatted("gpu:{}", i));
    }
    next_gpu_ = std::max(next_gpu_, devices->items().size());
  }
  if (const Value* host = record.find("host")) learn(*host);
  for (const auto& [key, value] : record.members()) {
    if (value.is_text()) {
      learn_text(key, value.text());
    } else if (holds_users_keys(key) && value.is_object()) {
      for (const Value::Member& member : value.members()) learn(member.value);
    } else if (key != "host") {
      learn(value);
    }
  }
}

std::string Redactor::without_identifiers(std::string text) const {
  for (const auto& [from, to] : identifiers_) replace_all(text, from, to);
  for (const char* start : {"GPU-", "MIG-"}) {  // a mask may hold only the first digits
    for (size_t at = text.find(start); at != npos; at = text.find(start, at + 1)) {
      size_t end = at + 4;
      while (end < text.size() && is_hex_or_dash(text[end])) ++end;
      if (end > at + 4 && (end == text.size() || !is_letter(text[end]))) text.replace(at, end - at, "<uuid>");
    }
  }
  return text;
}

std::string Redactor::without_paths(std::string_view text) const {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (!starts_path(text, at)) {
      result += text[at++];
      continue;
    }
    size_t known = 0;
    for (const std::string& folder : folders_) {
      if (rest.starts_with(folder)) known = std::max(known, folder.size());
    }
    const bool is_quoted = at > 0 && (text[at - 1] == '\'' || text[at - 1] == '"') &&
                           !is_system_path(rest.substr(0, path_length(rest, 0)));
    const size_t quoted = is_quoted ? quoted_length(rest, text[at - 1]).value_or(0) : 0;
    const std::string_view path = rest.substr(0, std::max(quoted, path_length(rest, known)));
    const size_t last_slash = path.find_last_of("/\\");
    // The name of a driver's or toolkit's file helps with a bug, and tells nothing of the user.
    const bool keeps_name = last_slash != npos && !contains(path.substr(last_slash), " ") &&
                            (contains(path.substr(last_slash), ".so") || (known > 0 && last_slash == known));
    if (is_system_path(path)) {
      result += path;
    } else {
      result.append("<path>").append(keeps_name ? path.substr(last_slash) : "");
    }
    at += path.size();
  }
  return result;
}

std::string Redactor::without_names(std::string text) const {
  for (const auto& [name, replacement] : names_) {
    const std::string lower = lowercase(text);
    std::string result;
    size_t copied = 0;
    for (size_t at = lower.find(name); at != npos; at = lower.find(name, at + name.size())) {
      const size_t end = at + name.size();
      const bool is_word =
          (at == 0 || !is_alphanumeric(text[at - 1])) && (end == text.size() || !is_alphanumeric(text[end]));
      const bool is_own_mark = at > 0 && text[at - 1] == '<' && text[end] == '>';
      if (!is_word || is_own_mark) continue;
      result.append(text, copied, at - copied).append(replacement);
      copied = end;
    }
    text = result.append(text, copied);
  }
  return text;
}

std::string Redactor::redacted_text(const std::string& text) const {
  return without_names(without_paths(without_identifiers(text)));
}

void Redactor::scrub(Value& value, bool may_hold_names, bool has_users_keys) const {
  if (value.is_text())
    value = may_hold_names ? redacted_text(value.text()) : without_paths(without_identifiers(value.text()));
  if (value.is_array()) {
    for (Value& item : value.items()) scrub(item, may_hold_names, has_users_keys);
  }
  if (!value.is_object()) return;
  std::erase_if(value.members(), [&](const Value::Member& member) {
    return !has_users_keys && (member.key == "hostname" || is_identifier_key(member.key));
  });
  for (Value::Member& member : value.members()) {
    scrub(member.value, may_hold_names && (has_users_keys || !holds_fixed_words(member.key, value)),
          has_users_keys || holds_users_keys(member.key));
    if (member.key.starts_with("uuid:")) member.key = without_identifiers(member.key);
  }
}

Value Redactor::redacted(Value record) const {
  scrub(record, true, false);
  return record;
}

}  // namespace rigfit
