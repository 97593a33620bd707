#include "base/toml.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/toml_library.hpp"

namespace rigfit {
namespace {

InputError too_deep(int line) { return {line, formatted("nested more than {} deep", max_nesting)}; }

// The parser limits brackets but not dotted keys, and would overflow the stack on one of enormous length.
void refuse_endless_keys(std::string_view text) {
  constexpr int max_dots = 2000;  // leaves room for a long list of floats on one line
  int line = 1;
  int dots = 0;
  for (const char c : text) {
    if (c == '.' && ++dots > max_dots) throw InputError(line, formatted("more than {} dots in one line", max_dots));
    if (c == '\n') ++line, dots = 0;
  }
}

Value convert(const toml::node& node, size_t depth);

Value::Object convert_table(const toml::table& table, size_t depth) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  entries.reserve(table.size());
  for (const auto& [key, node] : table) entries.emplace_back(&key, &node);
  std::sort(entries.begin(), entries.end(),
            [](const auto& a, const auto& b) { return a.first->source().begin < b.first->source().begin; });
  Value::Object members;
  members.reserve(entries.size());
  for (const auto& [key, node] : entries) members.push_back({std::string(key->str()), convert(*node, depth + 1)});
  return members;
}

Value convert(const toml::node& node, size_t depth) {
  const auto line = static_cast<int>(node.source().begin.line);
  if (depth > max_nesting) throw too_deep(line);
  Value value;
  switch (node.type()) {
    case toml::node_type::table: value = convert_table(*node.as_table(), depth); break;
    case toml::node_type::string: value = node.as_string()->get(); break;
    case toml::node_type::integer: value = node.as_integer()->get(); break;
    case toml::node_type::floating_point: value = node.as_floating_point()->get(); break;
    case toml::node_type::boolean: value = node.as_boolean()->get(); break;
    case toml::node_type::array:
      value = Value::Array{};
      for (const toml::node& item : *node.as_array()) value.items().push_back(convert(item, depth + 1));
      break;
    default: throw InputError(line, "dates and times are not supported; put it in quotes");
  }
  value.set_line(line);
  return value;
}

}  // namespace

Value parse_toml(std::string_view text) {
  refuse_endless_keys(text);
  try {
    return convert(toml::parse(text), 0);
  } catch (const toml::parse_error& error) {
    const toml::source_position& at = error.source().begin;
    throw InputError(static_cast<int>(at.line),
                     formatted("not valid TOML at column {}: {}", at.column, error.description()));
  }
}

void refuse_unknown_keys(const Value& table, const Strings& known) {
  for (const Value::Member& member : table.members()) {
    if (!has(known, member.key)) throw InputError(member.value.line(), unknown_name("key", member.key, known));
  }
}

Value::Array as_list(const Value& one_or_many) {
  return one_or_many.is_array() ? one_or_many.items() : Value::Array{one_or_many};
}

}  // namespace rigfit
