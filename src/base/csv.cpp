#include "base/csv.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit {
namespace {

std::string cleaned(std::string_view cell) {
  constexpr std::array<std::string_view, 3> spaces = {"\xc2\xa0", "\xe2\x80\xaf",
                                                      "\xe2\x80\x8b"};  // no-break, zero-width
  std::string plain;
  while (!cell.empty()) {
    const auto* space = std::find_if(spaces.begin(), spaces.end(), [&](auto one) { return cell.starts_with(one); });
    plain += space != spaces.end() ? ' ' : cell[0];
    cell.remove_prefix(space != spaces.end() ? space->size() : 1);
  }
  return std::string(trim(plain));
}

// Takes one row off the front. Spaces that separate may come in runs, as in aligned columns.
CsvRow take_row(std::string_view& text, char separator, int& line) {
  CsvRow row{line, {""}, text.starts_with('"')};
  bool quoted = false;
  bool is_blank = true;  // the last cell, so far
  bool has_begun = false;
  size_t at = 0;
  for (; at < text.size() && (quoted || text[at] != '\n'); ++at) {
    const char c = text[at];
    if (c == separator && !quoted) {
      if (separator == ' ' && !has_begun) continue;
      if (row.cells.size() == max_csv_columns)
        throw InputError(row.line, formatted("it has more than {} cells", max_csv_columns));
      row.cells.emplace_back();
      is_blank = true;
      has_begun = false;
      continue;
    }
    has_begun = true;
    if (c == '"' && quoted && text.substr(at + 1).starts_with('"')) {
      row.cells.back() += text[at++];
      is_blank = false;
    } else if (c == '"' && (quoted || is_blank)) {
      quoted = !quoted;
    } else {
      row.cells.back() += c;
      is_blank = is_blank && (c == ' ' || c == '\t');
      if (c == '\n') ++line;
    }
  }
  if (quoted) throw InputError(row.line, "a quote is never closed");
  if (separator == ' ' && !has_begun && row.cells.size() > 1) row.cells.pop_back();
  text.remove_prefix(std::min(at + 1, text.size()));
  ++line;
  for (std::string& cell : row.cells) cell = cleaned(cell);
  return row;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

bool mentions(std::string_view line, std::string_view key_column) {
  const auto is_same = [](char c, char lower) { return c == lower || (is_letter(c) && c - 'A' == lower - 'a'); };
  return std::search(line.begin(), line.end(), key_column.begin(), key_column.end(), is_same) != line.end();
}

// numpy.savetxt writes the header as it was typed, whatever separates the numbers.
char separator_under_comment(std::string_view rows, char of_header) {
  const std::string_view first = first_line(rows);
  if (first.find(of_header) != std::string_view::npos && of_header != ' ') return of_header;
  const size_t at = first.find_first_of("\t;,");
  if (at != std::string_view::npos) return first[at];
  return contains(first, " ") ? ' ' : of_header;
}

// Empty when the text does not start with the header.
std::optional<CsvTable> table_at(std::string_view text, int line, char separator, std::string_view key_column) {
  const bool is_comment = text.starts_with("# ");
  if (is_comment) text.remove_prefix(2);
  CsvTable table{separator, take_row(text, separator, line)};
  const Strings& names = table.header.cells;
  const auto is_key = [&](const std::string& name) { return lowercase(name) == key_column; };
  if (names.size() < 2 || std::none_of(names.begin(), names.end(), is_key)) return std::nullopt;
  if (separator == ' ' && mentions(first_line(text), key_column)) return std::nullopt;  // a title
  const auto skip_comments = [&] {
    for (; is_comment && text.starts_with('#'); ++line)
      text.remove_prefix(std::min(first_line(text).size() + 1, text.size()));
  };
  skip_comments();
  if (is_comment) table.separator = separator_under_comment(text, separator);
  for (; !text.empty(); skip_comments()) {
    CsvRow row = take_row(text, table.separator, line);
    const bool is_empty =
        std::all_of(row.cells.begin(), row.cells.end(), [](const auto& cell) { return cell.empty(); });
    if (!is_empty && row.cells != names) table.rows.push_back(std::move(row));
  }
  return table;
}

std::optional<CsvTable> find_table(std::string_view text, std::string_view separators, std::string_view key_column) {
  for (int line = 1; !text.empty(); ++line) {
    const std::string_view first = first_line(text);
    if (mentions(first, key_column)) {
      for (const char separator : separators) {
        if (first.find(separator) == std::string_view::npos) continue;
        if (auto table = table_at(text, line, separator, key_column)) return table;
      }
    }
    text.remove_prefix(std::min(first.size() + 1, text.size()));
  }
  return std::nullopt;
}

// R's write.table gives the row names no cell in the header. A cell too many may also be a result without a name at the
// end of each row, or come from an unquoted decimal comma, so the first two cells must look the part.
bool has_row_names(const CsvTable& table) {
  const NumberColumn second(table, 1);
  std::set<std::string_view> names;
  bool all_quoted = true;
  bool all_numbered = true;
  bool second_has_fractions = false;
  bool last_is_used = false;
  bool has_points = false;
  for (const CsvRow& row : table.rows) {
    if (row.cells.size() != table.header.cells.size() + 1 || !names.insert(row.cells[0]).second) return false;
    all_quoted = all_quoted && row.starts_quoted;
    all_numbered = all_numbered && parse_integer(row.cells[0]);
    const double number = second.read(row.cells[1], row.line).value_or(0);
    second_has_fractions = second_has_fractions || number != std::floor(number);
    last_is_used = last_is_used || !row.cells.back().empty();
    has_points = has_points || contains(row.cells.back(), ".");
  }
  if (!last_is_used) return false;
  if (all_quoted) return all_numbered || !second_has_fractions;
  return table.rows.size() > 1 && holds_row_numbers(table, 0) && !second_has_fractions &&
         (table.separator != ',' || has_points);
}

// "1,234" and "1.234" may each be a thousand or a fraction; "0,234" and "1,23" cannot.
bool could_be_grouped(std::string_view cell, char mark) {
  const Strings groups = split(cell.substr(cell.starts_with('-') ? 1 : 0), mark);
  const auto is_group = [](const std::string& group) {
    return group.size() == 3 && std::all_of(group.begin(), group.end(), is_digit);
  };
  return groups[0].size() <= 3 && !groups[0].empty() && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(), is_group);
}

struct Marks {
  std::optional<char> decimal;  // of the first cell that leaves no doubt
  bool has_commas = false;
  bool has_points = false;
};

Marks marks_in(const CsvTable& table, size_t column) {
  Marks marks;
  for (const CsvRow& row : table.rows) {
    if (column >= row.cells.size()) continue;
    const std::string& cell = row.cells[column];
    const size_t last = cell.find_last_of(".,");
    if (last == std::string::npos || cell.find_first_not_of("0123456789.,+-eE ") != std::string::npos) continue;
    (cell[last] == ',' ? marks.has_commas : marks.has_points) = true;
    if (could_be_grouped(cell, cell[last])) continue;
    marks.decimal = cell[last];
    break;
  }
  return marks;
}

}  // namespace

CsvTable parse_csv(std::string_view text, std::string_view key_column) {
  const std::string_view hint = first_line(text);  // Excel's
  const bool has_hint = hint.size() == 5 && hint.starts_with("sep=");
  std::optional<CsvTable> table = find_table(text, has_hint ? hint.substr(4) : "\t;,|", key_column);
  if (!table) table = find_table(text, " ", key_column);  // last, since a title has spaces too
  if (!table) throw InputError(1, formatted("no header row has a column '{}' beside others", key_column));
  if (has_row_names(*table)) table->header.cells.emplace(table->header.cells.begin());
  return std::move(*table);
}

bool is_missing(std::string_view cell) {
  static const Strings spellings = {"", "NA", "NaN", "nan", "-nan", "NAN", "<NA>", "N/A", "n/a", "#N/A", "#NV"};
  return has(spellings, cell);
}

bool holds_row_numbers(const CsvTable& table, size_t column) {
  std::vector<double> numbers;
  for (const CsvRow& row : table.rows) {
    const auto number = parse_number(row.cells[column]);
    if (!number || std::isnan(*number)) return false;
    numbers.push_back(*number);
  }
  std::sort(numbers.begin(), numbers.end());
  const auto is_gap = [](double number, double next) { return next != number + 1; };
  return !numbers.empty() && (numbers[0] == 0 || numbers[0] == 1) &&
         std::adjacent_find(numbers.begin(), numbers.end(), is_gap) == numbers.end();
}

NumberColumn::NumberColumn(const CsvTable& table, size_t column) {
  const Marks own = marks_in(table, column);
  decimal_mark_ = own.decimal;
  // Its cells could all be thousands, so the other columns tell how this table writes numbers.
  if (!decimal_mark_ && own.has_points && table.separator != ',') {
    for (size_t other = 0; other < table.header.cells.size() && !decimal_mark_; ++other) {
      if (marks_in(table, other).decimal == ',') decimal_mark_ = ',';
    }
  }
  if (decimal_mark_) return;
  // A spreadsheet that separates with semicolons does so because its decimal mark is the comma.
  if (!own.has_commas) decimal_mark_ = '.';
  if (own.has_commas && table.separator == ';') decimal_mark_ = ',';
}

std::optional<double> NumberColumn::read(const std::string& cell, int line) const {
  if (cell.empty() || cell.find_first_not_of("0123456789.,+-eE '") != std::string::npos) return std::nullopt;
  if (!decimal_mark_ && contains(cell, ","))
    throw InputError(line, formatted("'{}' may be a thousand or a fraction; write it without the comma", cell));
  const char mark = decimal_mark_.value_or('.');
  std::string plain = cell.substr(cell.starts_with('+') ? 1 : 0);
  const char other_mark = mark == '.' ? ',' : '.';
  for (const char grouping : {other_mark, ' ', '\''}) {
    if (plain.find(grouping) == std::string::npos) continue;
    if (!could_be_grouped(plain.substr(0, plain.find(mark)), grouping)) return std::nullopt;
    std::erase(plain, grouping);
  }
  std::replace(plain.begin(), plain.end(), ',', '.');
  return parse_number(plain);
}

}  // namespace rigfit
