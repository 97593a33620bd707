#include "base/plain_toml.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rigfit {
namespace {

constexpr int most_depth = 8;
constexpr size_t most_members = 256;  // each new key is sought among them

bool is_plain(char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; }
bool is_in_key(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; }
bool is_digits(std::string_view text) { return !text.empty() && std::all_of(text.begin(), text.end(), is_digit); }

std::optional<Value> scalar_of(std::string_view word) {
  if (word == "true" || word == "false") return word == "true";
  const std::string_view size = word.substr(word.starts_with('-') ? 1 : 0);
  const std::string_view whole = size.substr(0, size.find('.'));
  if (size.size() > 18 || !is_digits(whole) || (whole.size() > 1 && whole[0] == '0')) return std::nullopt;
  if (whole == size) return parse_integer(word);
  return is_digits(size.substr(whole.size() + 1)) ? parse_number(word) : std::nullopt;
}

// Each step answers false, or null, where the text is not plain.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  bool read(Value& root) {
    Value* table = &start(root, Value::Object{});
    Path previous;
    for (skip_lines(); !rest_.empty(); skip_lines()) {
      if (take("[")) {
        table = open_section(root);
        previous.clear();
      } else if (!read_pair(*table, previous, 0)) {
        return false;
      }
      skip_comment();
      if (table == nullptr || !(rest_.empty() || rest_[0] == '\n')) return false;
    }
    return true;
  }

 private:
  using Path = std::vector<std::string_view>;

  bool take(std::string_view start) {
    const bool found = rest_.starts_with(start);
    if (found) rest_.remove_prefix(start.size());
    return found;
  }

  template <class Test>
  std::string_view take_while(Test test) {
    const std::string_view taken(rest_.begin(), std::find_if_not(rest_.begin(), rest_.end(), test));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_blanks() {
    take_while([](char c) { return c == ' ' || c == '\t'; });
  }

  bool take_after_blanks(std::string_view start) {
    skip_blanks();
    return take(start);
  }

  void skip_comment() {
    if (take_after_blanks("#")) take_while([](char c) { return c != '\n'; });
  }

  void skip_lines() {
    for (skip_comment(); take("\n"); skip_comment()) ++line_;
  }

  Value& start(Value& place, Value value) const {
    place = std::move(value);
    place.set_line(line_);
    return place;
  }

  Value* add(Value& table, std::string_view key, Value value) const {
    if (key.empty() || table.members().size() >= most_members || table.find(key) != nullptr) return nullptr;
    table.members().reserve(4);
    return &start(table.members().emplace_back(Value::Member{std::string(key), {}}).value, std::move(value));
  }

  // [name] or [[name]].
  Value* open_section(Value& root) {
    const bool is_list = take("[");
    const std::string_view name = take_while(is_in_key);
    if (!take(is_list ? "]]" : "]")) return nullptr;
    if (!is_list) return add(root, name, Value::Object{});
    if (std::find(lists_.begin(), lists_.end(), name) == lists_.end()) {
      if (add(root, name, Value::Array{}) == nullptr) return nullptr;
      lists_.push_back(name);
    }
    Value::Object& members = root.members();
    Value& list = std::find_if(members.begin(), members.end(), [&](const auto& one) { return one.key == name; })->value;
    return &start(list.items().emplace_back(), Value::Object{});
  }

  // Dotted keys may share a table only in a row, so `previous` is the tables of the last key alone.
  bool read_pair(Value& section, Path& previous, int depth) {
    Value* table = &section;
    std::string_view key = take_while(is_in_key);
    size_t level = 0;
    for (; take("."); key = take_while(is_in_key), ++level) {
      if (level < previous.size() && previous[level] == key) {
        table = &table->members().back().value;
        continue;
      }
      previous.resize(level);
      previous.push_back(key);
      table = add(*table, key, Value::Object{});
      if (table == nullptr || std::ssize(previous) > most_depth) return false;
    }
    previous.resize(level);
    Value* place = add(*table, key, {});
    return place != nullptr && take_after_blanks("=") && read_value(*place, depth + static_cast<int>(level) + 1);
  }

  bool read_value(Value& place, int depth) {
    if (depth > most_depth) return false;
    if (take_after_blanks("[")) return read_list(start(place, Value::Array{}), depth);
    if (take("{")) return read_table(start(place, Value::Object{}), depth);
    for (const std::string_view quote : {"\"", "'"}) {
      if (!take(quote)) continue;
      start(place, std::string(take_while([&](char c) { return c != quote[0] && c != '\\' && c != '\n'; })));
      return take(quote);
    }
    auto scalar = scalar_of(take_while([](char c) { return is_in_key(c) || c == '.'; }));
    if (scalar) start(place, std::move(*scalar));
    return scalar.has_value();
  }

  bool read_list(Value& list, int depth) {
    for (skip_lines(); !take("]"); skip_lines()) {
      if (!read_value(list.items().emplace_back(), depth + 1)) return false;
      skip_lines();
      if (!take(",")) return take("]");
    }
    return true;
  }

  bool read_table(Value& table, int depth) {
    if (take_after_blanks("}")) return true;
    for (Path previous; read_pair(table, previous, depth);) {
      if (!take_after_blanks(",")) return take("}");
      skip_blanks();
    }
    return false;
  }

  std::string_view rest_;
  int line_ = 1;
  Path lists_;  // the names in [[ ]], which alone may come again
};

}  // namespace

std::optional<Value> read_plain_toml(std::string_view text) {
  Value root;
  if (!std::all_of(text.begin(), text.end(), [](char c) { return is_plain(c); }) || !Reader(text).read(root))
    return std::nullopt;
  return root;
}

}  // namespace rigfit
