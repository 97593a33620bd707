#include "views/settings_edit.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/encoding.hpp"
#include "base/format.hpp"
#include "base/toml.hpp"

namespace rigfit {
namespace {

// A text file's lines as they are stored, each with its ending.
class StoredLines {
 public:
  explicit StoredLines(std::string_view bytes)
      : is_big_endian_(bytes.starts_with("\xfe\xff")), is_utf16_(is_big_endian_ || bytes.starts_with("\xff\xfe")) {
    const std::string cr = encoded("\r");
    const std::string lf = encoded("\n");
    size_t start = 0;
    for (size_t at = 0; at < bytes.size();) {
      const std::string_view rest = bytes.substr(at);
      const size_t length = rest.starts_with(cr + lf) ? 2 * lf.size() : lf.size();
      at += length;
      if (!rest.starts_with(cr) && !rest.starts_with(lf)) continue;
      if (lines.empty()) ending_ = rest.substr(0, length);
      lines.emplace_back(bytes.substr(start, at - start));
      start = at;
    }
    if (ending_.empty()) ending_ = lf;
    if (start < bytes.size()) lines.push_back(std::string(bytes.substr(start)) + ending_);
  }

  [[nodiscard]] std::string new_lines(const Strings& texts) const {
    std::string bytes;
    for (const std::string& text : texts) bytes += encoded(text) + ending_;
    return bytes;
  }

  Strings lines;

 private:
  [[nodiscard]] std::string encoded(const std::string& text) const {
    if (!is_utf16_) return text;
    std::string bytes;
    for (const char16_t unit : to_utf16(text)) {
      const auto high = static_cast<char>(unit >> 8);
      const auto low = static_cast<char>(unit & 0xff);
      bytes += is_big_endian_ ? std::string{high, low} : std::string{low, high};
    }
    return bytes;
  }

  bool is_big_endian_;
  bool is_utf16_;
  std::string ending_;
};

int last_line_of(const Value& value) {
  int last = value.line();
  if (value.is_array()) {
    for (const Value& item : value.items()) last = std::max(last, last_line_of(item));
  }
  if (value.is_object()) {
    for (const Value::Member& member : value.members()) last = std::max(last, last_line_of(member.value));
  }
  return last;
}

std::string key_of_line(const std::string& line) { return std::string(trim(line.substr(0, line.find_first_of(".=")))); }

bool is_newer(const Value& table, const PromotedEntry& entry) {
  const Value* evidence = table.find("evidence");
  const Strings parts = evidence != nullptr && evidence->is_text() ? words(evidence->text()) : Strings{};
  return !parts.empty() && !entry.tuned.empty() && glob_match("20*-*-*", parts.back()) && parts.back() > entry.tuned;
}

// What was measured is replaced. Comments stay, and so does whatever a reviewer has added, or narrowed under this name.
void update(const Value& table, const PromotedEntry& entry, const Strings& text, StoredLines& stored) {
  Strings replaced = {"depends", "evidence", "set"};
  if (table.at("name").text() != entry.names.front()) replaced.insert(replaced.end(), {"name", "device", "when"});
  Strings lines = entry.lines;
  std::erase_if(lines, [&](const std::string& line) { return !has(replaced, key_of_line(line)); });
  std::string fresh = stored.new_lines(lines);
  const auto last = static_cast<size_t>(last_line_of(table));
  for (auto i = static_cast<size_t>(table.line()); i < last; ++i) {
    if (has(replaced, key_of_line(text[i]))) stored.lines[i] = std::exchange(fresh, {});
  }
  stored.lines[last - 1] += fresh;
}

}  // namespace

std::string with_entries(std::string_view bytes, const std::vector<PromotedEntry>& entries, Strings& notes) {
  const std::string whole = normalise_text(bytes);
  const Value document = parse_toml(whole);
  const Strings text = split(whole, '\n');
  std::map<std::string, const Value*> tables;
  for (const std::string level : {"recipe", "class"}) {
    if (document.find(level) == nullptr) continue;
    for (const Value& table : document.at(level).items()) tables[level + table.at("name").text()] = &table;
  }
  StoredLines stored(bytes);
  for (const PromotedEntry& entry : entries) {
    const auto name = std::find_if(entry.names.begin(), entry.names.end(),
                                   [&](const std::string& known) { return tables.contains(entry.level + known); });
    if (name != entry.names.end() && is_newer(*tables.at(entry.level + *name), entry)) {
      notes.push_back(formatted("the recipe '{}' is of a later tuning, and stays; delete it to go back", *name));
    } else if (name != entry.names.end()) {
      update(*tables.extract(entry.level + *name).mapped(), entry, text, stored);
    } else {
      stored.lines.push_back(stored.new_lines({"", "[[" + entry.level + "]]"}) + stored.new_lines(entry.lines));
    }
  }
  return join(stored.lines, "");
}

}  // namespace rigfit
