#include "tune/script_text.hpp"

#include <algorithm>

namespace rigfit::tune {

Strings words_between(std::string_view line, std::string_view separators) {
  std::string spaced(line);
  std::replace_if(
      spaced.begin(), spaced.end(), [&](char c) { return separators.find(c) != std::string_view::npos; }, ' ');
  return words(spaced);
}

std::vector<Import> python_imports(std::string_view text) {
  std::vector<Import> imports;
  const Strings lines = split(join(split(text, ';'), "\n"), '\n');
  const auto code_of = [&](size_t i) { return std::string(trim(lines[i].substr(0, lines[i].find('#')))); };
  for (size_t i = 0; i < lines.size(); ++i) {
    std::string statement = code_of(i);
    if (!statement.starts_with("import ") && !statement.starts_with("from ")) continue;
    const auto goes_on = [&] {
      return statement.ends_with('\\') || (contains(statement, "(") && !contains(statement, ")"));
    };
    while (goes_on() && i + 1 < lines.size()) statement += " " + code_of(++i);
    const Strings parts = words_between(statement, ",()\\");
    if (parts.size() < 2) continue;
    const bool is_from = parts[0] == "from";
    Import found{std::min(parts[1].find_first_not_of('.'), parts[1].size()),
                 Strings(parts.begin() + 1, is_from ? parts.begin() + 2 : parts.end())};
    for (size_t name = 3; is_from && name < parts.size(); ++name) found.modules.push_back(parts[1] + "." + parts[name]);
    imports.push_back(std::move(found));
  }
  return imports;
}

Strings quoted_texts(std::string_view text) {
  Strings found;
  for (size_t at = text.find_first_of("\"'"); at != std::string_view::npos;) {
    const size_t end = text.find_first_of(std::string{text[at], '\n'}, at + 1);
    if (end == std::string_view::npos) break;
    if (text[end] != '\n' && end > at + 1) found.emplace_back(text.substr(at + 1, end - at - 1));
    at = text.find_first_of("\"'", end + 1);
  }
  return found;
}

}  // namespace rigfit::tune
