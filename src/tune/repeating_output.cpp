#include "tune/repeating_output.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/format.hpp"
#include "expr/text_template.hpp"

namespace rigfit::tune {
namespace {

bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80; }

// Words, whole numbers such as -1.5e-3, and single marks. Blanks are dropped, since columns shift with their numbers.
Strings tokens_of(std::string_view line) {
  Strings tokens;
  for (size_t at = 0; at < line.size();) {
    const auto digit_at = [&](size_t place) { return place < line.size() && is_digit(line[place]); };
    const bool is_signed = line[at] == '-' && digit_at(at + 1) && (at == 0 || !is_in_word(line[at - 1]));
    const bool is_number = is_signed || is_digit(line[at]);
    size_t end = at + 1;
    while ((is_number || is_in_word(line[at])) && end < line.size()) {
      const bool is_exponent_sign =
          (line[end] == '-' || line[end] == '+') && (line[end - 1] == 'e' || line[end - 1] == 'E');
      if (!is_in_word(line[end]) && !(is_number && digit_at(end + 1) && (line[end] == '.' || is_exponent_sign))) break;
      ++end;
    }
    if (!contains(" \t\r", line.substr(at, 1))) tokens.emplace_back(line.substr(at, end - at));
    at = end;
  }
  return tokens;
}

bool starts_with_number(const std::string& token) {
  return is_digit(token[token.size() > 1 && token[0] == '-' ? 1 : 0]);
}

// "0.25 s", "12ms", "80 tok/s".
bool is_timing(const Strings& tokens, size_t at) {
  static const Strings units =
      words("s sec secs second seconds ms msec milliseconds us \u00b5s microseconds ns fps gflops tflops");
  if (!starts_with_number(tokens[at])) return false;
  const auto word = [&](size_t place) { return place < tokens.size() ? lowercase(tokens[place]) : ""; };
  const size_t letters = tokens[at].find_first_not_of("-.0123456789");
  const size_t next = letters == std::string::npos ? at + 2 : at + 1;
  const std::string unit = letters == std::string::npos ? word(at + 1) : word(at).substr(letters);
  const bool is_minutes = unit.size() > 2 && unit[0] == 'm' && is_digit(unit[1]) && unit.ends_with('s');  // 0m0.05s
  return is_minutes || has(units, unit) || (word(next) == "/" && has(units, word(next + 1)));
}

// The line with every number the same, by which lines are paired when their order varies.
std::string shape_of(const std::string& line) {
  Strings tokens = tokens_of(line);
  for (std::string& token : tokens) {
    if (std::any_of(token.begin(), token.end(), is_digit)) token = "0";
  }
  return join(tokens, " ");
}

Strings lines_of(const std::string& text) {
  Strings lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

class LineMatcher {
 public:
  LineMatcher(const Value& baseline, const Value& candidate) {
    for (const auto& [name, value] : baseline.members()) {
      const Value* own = candidate.find(name);
      if (own != nullptr && *own != value)
        values_.emplace_back(tokens_of(plain_text(value)), tokens_of(plain_text(*own)));
    }
  }

  // `versions` are the same line of each of the baseline's runs.
  [[nodiscard]] bool matches(const std::string& line, const Strings& versions) const {
    if (has(versions, line)) return true;
    const std::vector<Expected> pattern = pattern_of(versions);
    const Strings found = tokens_of(line);
    const auto gap =
        std::find_if(pattern.begin(), pattern.end(), [](const auto& token) { return token.kind == Kind::gap; });
    if (gap == pattern.end()) return match({pattern.begin(), pattern.end()}, found, 0) == found.size();
    const auto after_start = match({pattern.begin(), gap}, found, 0);
    for (size_t at = after_start.value_or(found.size() + 1); at <= found.size(); ++at) {
      if (match({gap + 1, pattern.end()}, found, at) == found.size()) return true;
    }
    return false;
  }

 private:
  enum class Kind { fixed, number, word, gap };
  struct Expected {
    Kind kind;
    std::string text;
  };

  static std::vector<Expected> pattern_of(const Strings& versions) {
    std::vector<Strings> all;
    for (const std::string& version : versions) all.push_back(tokens_of(version));
    const Strings& first = all.front();
    const auto in_all = [&](const auto& test) { return std::all_of(all.begin(), all.end(), test); };
    std::vector<Expected> pattern;
    if (in_all([&](const Strings& other) { return other.size() == first.size(); })) {
      for (size_t i = 0; i < first.size(); ++i) {
        const bool repeats = in_all([&](const Strings& other) { return other[i] == first[i]; }) && !is_timing(first, i);
        const bool is_number =
            in_all([&](const Strings& other) { return parse_number(other[i]) && starts_with_number(other[i]); });
        pattern.push_back({repeats ? Kind::fixed : is_number ? Kind::number : Kind::word, first[i]});
      }
      return pattern;
    }
    // Only their common start and end can be told.
    size_t start = 0;
    while (in_all([&](const Strings& other) { return start < other.size() && other[start] == first[start]; })) ++start;
    size_t end = 0;
    while (in_all(
        [&](const Strings& other) { return start + end < other.size() && other.rbegin()[end] == first.rbegin()[end]; }))
      ++end;
    for (size_t i = 0; i < start; ++i) pattern.push_back({Kind::fixed, first[i]});
    pattern.push_back({Kind::gap, ""});
    for (size_t i = first.size() - end; i < first.size(); ++i) pattern.push_back({Kind::fixed, first[i]});
    return pattern;
  }

  static bool spells(const std::string& token, const std::string& value) {
    return lowercase(token) == lowercase(value) || (parse_number(token) && parse_number(token) == parse_number(value));
  }

  // As "t4" is to "t8" when a parameter is 4 in the baseline and 8 here.
  [[nodiscard]] bool differs_by_own_value(const std::string& expected, const std::string& found) const {
    for (const auto& [theirs, own] : values_) {
      if (theirs.size() != 1 || own.size() != 1) continue;
      const auto is_edge = [&](size_t place) {
        if (place == 0 || place == expected.size() || expected[place] == '_' || expected[place - 1] == '_') return true;
        return (is_digit(expected[place]) && is_letter(expected[place - 1])) ||
               (is_letter(expected[place]) && is_digit(expected[place - 1]));
      };
      std::string everywhere;  // as "16x16" is to "32x32"
      size_t copied = 0;
      for (size_t at = expected.find(theirs[0]); at != std::string::npos; at = expected.find(theirs[0], at + 1)) {
        const size_t end = at + theirs[0].size();
        if (at < copied || !is_edge(at) || !is_edge(end)) continue;
        if (expected.substr(0, at) + own[0] + expected.substr(end) == found) return true;
        everywhere += expected.substr(copied, at - copied) + own[0];
        copied = end;
      }
      if (everywhere + expected.substr(copied) == found) return true;
    }
    return false;
  }

  // Where in `found` the pattern ends, if it matches from `at`.
  [[nodiscard]] std::optional<size_t> match(std::span<const Expected> pattern, const Strings& found, size_t at) const {
    while (!pattern.empty()) {
      const auto is_printed_back = [&](const std::pair<Strings, Strings>& value) {
        const auto& [theirs, own] = value;
        return !theirs.empty() && theirs.size() <= pattern.size() && at + own.size() <= found.size() &&
               std::equal(theirs.begin(), theirs.end(), pattern.begin(),
                          [](const auto& token, const Expected& expected) { return spells(expected.text, token); }) &&
               std::equal(own.begin(), own.end(), found.begin() + static_cast<ptrdiff_t>(at), spells);
      };
      if (const auto value = std::find_if(values_.begin(), values_.end(), is_printed_back); value != values_.end()) {
        pattern = pattern.subspan(value->first.size());
        at += value->second.size();
        // "1 thread", and "2 threads".
        if (!pattern.empty() && at < found.size() &&
            (pattern[0].text + "s" == found[at] || pattern[0].text == found[at] + "s")) {
          pattern = pattern.subspan(1);
          ++at;
        }
        continue;
      }
      if (at == found.size()) return std::nullopt;
      const Expected& expected = pattern.front();
      const bool fits = expected.kind == Kind::word ||
                        (expected.kind == Kind::number && starts_with_number(found[at])) ||
                        expected.text == found[at] || differs_by_own_value(expected.text, found[at]);
      if (!fits) return std::nullopt;
      pattern = pattern.subspan(1);
      ++at;
    }
    return at;
  }

  std::vector<std::pair<Strings, Strings>> values_;  // the baseline's and the candidate's, where they differ
};

std::string in_quotes(const std::string& line) { return formatted("\"{:.80}\"", printable(line)); }

std::optional<std::string> compare_in_order(const Strings& found, const std::vector<Strings>& runs,
                                            const LineMatcher& matcher) {
  const Strings& expected = runs.front();
  for (size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
    if (found[i] == expected[i]) continue;
    Strings versions;
    for (const Strings& run : runs) versions.push_back(run[i]);
    if (!matcher.matches(found[i], versions))
      return formatted("line {} is {}, and the baseline's is {}", i + 1, in_quotes(found[i]), in_quotes(expected[i]));
  }
  if (found.size() < expected.size()) return "it lacks the baseline's line " + in_quotes(expected[found.size()]);
  if (found.size() > expected.size())
    return "it has a line that the baseline lacks, " + in_quotes(found[expected.size()]);
  return std::nullopt;
}

using Shapes = std::map<std::string, Strings>;  // lines, by their shape

Shapes group_by_shape(const Strings& lines) {
  Shapes groups;
  for (const std::string& line : lines) groups[shape_of(line)].push_back(line);
  return groups;
}

// Some lines of that shape from each run, or none unless every run has one.
Strings versions_of(const std::string& shape, const std::vector<Shapes>& runs) {
  constexpr size_t max_lines_of_a_run = 8;
  Strings versions;
  for (const Shapes& groups : runs) {
    if (!groups.contains(shape)) return {};
    const Strings& lines = groups.at(shape);
    versions.insert(versions.end(), lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), max_lines_of_a_run)),
                    lines.end());
  }
  return versions;
}

// Where every run prints the same kinds of line, a line of another kind is a difference, such as an error message.
std::optional<std::string> find_foreign_line(const Strings& found, const std::vector<Shapes>& runs,
                                             const LineMatcher& matcher) {
  constexpr size_t max_shapes = 200;
  const Shapes& known = runs.front();
  const auto has_same_shapes = [&](const Shapes& other) {
    return std::equal(known.begin(), known.end(), other.begin(), other.end(),
                      [](const auto& a, const auto& b) { return a.first == b.first; });
  };
  if (known.size() > max_shapes || !std::all_of(runs.begin(), runs.end(), has_same_shapes)) return std::nullopt;
  for (const auto& [shape, lines] : group_by_shape(found)) {
    const std::string& line = lines.front();
    const auto is_like = [&](const auto& group) { return matcher.matches(line, versions_of(group.first, runs)); };
    if (!known.contains(shape) && std::none_of(known.begin(), known.end(), is_like))
      return "it has a line that the baseline lacks, " + in_quotes(line);
  }
  return std::nullopt;
}

std::optional<std::string> compare_in_any_order(const Strings& found, const std::vector<Strings>& runs,
                                                const LineMatcher& matcher) {
  std::vector<std::set<std::string>> lines;
  std::vector<Shapes> shapes;
  for (const Strings& run : runs) {
    lines.emplace_back(run.begin(), run.end());
    shapes.push_back(group_by_shape(run));
  }
  const std::set<std::string> own(found.begin(), found.end());
  std::set<std::string> matched_shapes;
  constexpr size_t max_tried = 1000;  // lines of the candidate, for each that it lacks
  for (const std::string& line : lines.front()) {
    if (own.contains(line)) continue;
    // The line itself if every run has it; else what the lines of its shape have in common.
    Strings versions = {line};
    if (!std::all_of(lines.begin(), lines.end(), [&](const auto& run) { return run.contains(line); })) {
      const std::string shape = shape_of(line);
      versions = matched_shapes.insert(shape).second ? versions_of(shape, shapes) : Strings{};
      // Lines of progress come with time, so a quick run may have none.
      const auto has_another_count = [&](const Shapes& run) {
        return run.at(shape).size() != shapes.front().at(shape).size();
      };
      if (versions.empty() || std::any_of(shapes.begin(), shapes.end(), has_another_count)) continue;
    }
    const auto tried = found.end() - static_cast<ptrdiff_t>(std::min(found.size(), max_tried));
    if (std::none_of(tried, found.end(), [&](const std::string& other) { return matcher.matches(other, versions); }))
      return "it lacks the baseline's line " + in_quotes(line);
  }
  return find_foreign_line(found, shapes, matcher);
}

// Whether each line stands where it does in the other runs, as opposed to threads printing as they come.
bool keep_their_order(const std::vector<Strings>& runs) {
  const Strings& first = runs.front();
  std::map<std::string_view, size_t> places;
  for (size_t i = 0; i < first.size(); ++i) places.emplace(first[i], i);
  for (const Strings& run : runs) {
    if (run.size() != first.size()) return false;
    for (size_t i = 0; i < run.size(); ++i) {
      if (run[i] == first[i]) continue;
      if (const auto place = places.find(run[i]); place != places.end() && run[place->second] != run[i]) return false;
    }
  }
  return true;
}

}  // namespace

std::optional<std::string> difference_from_repeating(const Printed& candidate, const std::vector<Printed>& runs) {
  if (std::any_of(runs.begin(), runs.end(), [&](const Printed& run) { return run.text == candidate.text; }))
    return std::nullopt;
  std::vector<Strings> lines;
  for (const Printed& run : runs) lines.push_back(lines_of(run.text));
  const LineMatcher matcher(runs.front().given, candidate.given);
  const Strings found = lines_of(candidate.text);
  return keep_their_order(lines) ? compare_in_order(found, lines, matcher)
                                 : compare_in_any_order(found, lines, matcher);
}

}  // namespace rigfit::tune
