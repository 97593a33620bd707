#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.hpp"

// An enum gets its names from `constexpr auto enum_names(Enum)`, an array in the enumerators' order.
namespace rigfit {

// For an enum whose names stand in a table, with a row for each enumerator.
template <class Row, size_t Count>
constexpr std::array<const char*, Count> names_in(const std::array<Row, Count>& table) {
  std::array<const char*, Count> names{};
  for (size_t i = 0; i < Count; ++i) names[i] = table[i].name;
  return names;
}

template <class Enum>
std::string name_of(Enum value) {
  return enum_names(value)[static_cast<size_t>(value)];
}

template <class Enum>
Strings all_names() {
  const auto names = enum_names(Enum{});
  return {names.begin(), names.end()};
}

// Other spellings that are read, each with the name that it stands for. An enum that has some overloads this.
template <class Enum>
constexpr std::array<std::pair<const char*, const char*>, 0> enum_aliases(Enum /*tag*/) {
  return {};
}

// Ignores case.
template <class Enum>
std::optional<Enum> parse_enum(std::string_view text) {
  std::string wanted = lowercase(trim(text));
  for (const auto& [alias, name] : enum_aliases(Enum{})) {
    if (wanted == alias) wanted = name;
  }
  const auto names = enum_names(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (wanted == names[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace rigfit
