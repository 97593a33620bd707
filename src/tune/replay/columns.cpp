#include "tune/replay/columns.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit::tune {
namespace {

constexpr size_t max_parameters = 64;

// "timeStd (ms)" gives "time", "std" and "ms". Digits are dropped, and with them the ".1" of pandas and R.
Strings words_of_name(const std::string& name) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::string spaced;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && is_capital(name[i]) && is_letter(name[i - 1]) && !is_capital(name[i - 1])) spaced += ' ';
    spaced += is_letter(name[i]) || (name[i] & 0x80) != 0 ? name[i] : ' ';
  }
  return words(lowercase(spaced));
}

bool names_a_result(const std::string& word) {
  static const Strings all = words(
      "time times ms us µs ns sec secs seconds msec usec elapsed duration runtime walltime latency cycles "
      "std stdev stddev sd sem stderr deviation variance cv ci iqr mean median avg average "
      "flop flops gflop gflops tflop tflops mflops gops tops gbps gbs bandwidth throughput speedup fps qps score perf "
      "performance efficiency occupancy utilization energy joules watts error accuracy loss "
      "note notes comment comments remark remarks description status timestamp date datetime "
      "correct passed success valid temp celsius");
  return has(all, word);
}

// A word that may stand beside a result's name, and says nothing by itself.
bool qualifies_a_result(const std::string& word) {
  static const Strings all = words(
      "min max best total kernel gpu cpu wall compile build run exec execution baseline reference rel relative abs "
      "standard dev per of in s p j w c is gb gib mb pct percent");
  return has(all, word);
}

bool is_result(const std::string& name) {
  const Strings parts = words_of_name(name);
  const auto fits = [](const std::string& word) { return names_a_result(word) || qualifies_a_result(word); };
  const bool is_rate = contains(name, "/") && !parts.empty() && has({"s", "sec"}, parts.back());
  return is_rate ||
         (std::any_of(parts.begin(), parts.end(), names_a_result) && std::all_of(parts.begin(), parts.end(), fits));
}

bool is_row_label(const std::string& name) {
  static const Strings all = {"unnamed",    "index",        "idx",    "id",         "row",      "no",
                              "nr",         "run",          "trial",  "rowid",      "rowname",  "rownames",
                              "row id",     "row names",    "run id", "run no",     "trial id", "config id",
                              "row number", "trial number", "rep",    "repetition", "replicate"};
  // pandas and readr name an index "level_0" and "...1" when they read it back.
  return name.empty() || name == "#" || name == "level_0" || name.starts_with("...") || name.starts_with("Unnamed:") ||
         (has(all, join(words_of_name(name), " ")) && std::none_of(name.begin(), name.end(), is_digit));
}

// Whether the other parameters tell all the rows apart that they do with this one.
bool is_redundant(const CsvTable& table, const std::vector<size_t>& parameters, size_t column) {
  std::set<std::string> with;
  std::set<std::string> without;
  for (const CsvRow& row : table.rows) {
    std::string others;
    for (const size_t other : parameters) {
      if (other != column) others += row.cells[other] + '\0';
    }
    with.insert(others + row.cells[column]);
    without.insert(std::move(others));
  }
  return with.size() == without.size();
}

// R's read.csv names an index "X", and then "X.1", but so may a parameter be named.
bool is_index_of_r(const CsvTable& table, const std::vector<size_t>& parameters, size_t column) {
  const std::string& name = table.header.cells[column];
  return (name == "X" || name.starts_with("X.")) && parameters.size() > 1 && holds_row_numbers(table, column) &&
         is_redundant(table, parameters, column);
}

struct Spread {
  size_t filled = 0;
  size_t distinct = 0;
  bool has_fractions = false;
};

Spread spread_of(const CsvTable& table, size_t column) {
  const NumberColumn numbers(table, column);
  std::set<std::string_view> seen;
  Spread spread;
  for (const CsvRow& row : table.rows) {
    const std::string& cell = row.cells[column];
    if (is_missing(cell)) continue;
    ++spread.filled;
    if (!seen.insert(cell).second) continue;
    const double number = numbers.read(cell, row.line).value_or(0);
    spread.has_fractions = spread.has_fractions || number != std::floor(number);
  }
  spread.distinct = seen.size();
  return spread;
}

// Empty when nothing speaks against it. In a table of a few rows, a parameter too may have a new value in each.
std::string why_doubtful(const CsvTable& table, const Columns& columns, size_t column, const Spread& spread) {
  if (table.rows.size() >= 5 && holds_row_numbers(table, column)) return "it counts the rows";
  if (spread.has_fractions ? spread.distinct >= 4 && 2 * spread.distinct > table.rows.size()
                           : spread.distinct >= 8 && 10 * spread.distinct >= 9 * spread.filled)
    return "most rows have a value of their own in it";
  const std::string& name = table.header.cells[column];
  const Strings parts = words_of_name(name);
  const bool sounds_like_result = std::any_of(parts.begin(), parts.end(), names_a_result);
  const bool follows_time = column > columns.time && columns.parameters.front() < columns.time;
  std::string reason;
  if (follows_time) reason = "it comes after time_ms";
  if (sounds_like_result) reason = "its name is like a result's";
  if (name == "X" && column == columns.parameters.front() && spread.distinct == table.rows.size())
    reason = "R gives that name to row names";
  if (reason.empty() || !is_redundant(table, columns.parameters, column)) return "";
  return reason + ", and the other columns tell the rows apart without it";
}

}  // namespace

Columns sort_columns(const CsvTable& table, const Strings& named, const std::string& option) {
  const Strings& names = table.header.cells;
  const int line = table.header.line;
  Columns columns;
  std::set<std::string> seen;
  for (size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    const bool is_time = lowercase(name) == time_column_name;
    if (!name.empty() && !seen.insert(is_time ? lowercase(name) : name).second)
      throw InputError(line, formatted("two columns are named '{}'", name));
    if (is_time) {
      columns.time = column;
    } else if (named.empty() ? !is_row_label(name) && !is_result(name) : !name.empty() && has(named, name)) {
      columns.parameters.push_back(column);
    } else {
      (is_row_label(name) ? columns.row_labels : columns.others).push_back(column);
    }
  }
  for (const std::string& name : named) {
    if (lowercase(name) == time_column_name) throw InputError(line, option + ": time_ms is the result");
    if (!seen.contains(name)) throw InputError(line, option + ": " + unknown_name("column", name, names));
  }
  if (columns.parameters.size() > max_parameters)
    throw InputError(line, formatted("the table has more than {} parameters", max_parameters));
  while (named.empty() && !columns.parameters.empty() &&
         is_index_of_r(table, columns.parameters, columns.parameters.front())) {
    columns.row_labels.push_back(columns.parameters.front());
    columns.parameters.erase(columns.parameters.begin());
  }
  if (columns.parameters.empty())
    throw InputError(line,
                     "the table has no parameter: each column but time_ms is taken for a row label or a result; "
                     "give a parameter's column a name, or choose it with " +
                         option);
  return columns;
}

void refuse_doubtful_parameters(const CsvTable& table, const Columns& columns, const std::string& option) {
  std::vector<Spread> spreads;
  for (const size_t column : columns.parameters) spreads.push_back(spread_of(table, column));
  const auto varies = [&](const Spread& spread) {
    return spread.distinct > 1 || (spread.filled > 0 && spread.filled < table.rows.size());
  };
  if (std::count_if(spreads.begin(), spreads.end(), varies) < 2) return;
  Strings doubts;
  Strings sure;
  for (size_t i = 0; i < spreads.size(); ++i) {
    const size_t column = columns.parameters[i];
    const std::string& name = table.header.cells[column];
    const std::string reason = varies(spreads[i]) ? why_doubtful(table, columns, column, spreads[i]) : "";
    if (reason.empty()) {
      sure.push_back(name);
    } else {
      doubts.push_back(formatted("the column '{}' may be no parameter: {}", name, reason));
    }
  }
  if (!doubts.empty())
    throw InputError(table.header.line, formatted("{}; name the parameters, as in {} {}", join(doubts, "; "), option,
                                                  sure.empty() ? "A,B" : join(sure, ",")));
}

}  // namespace rigfit::tune
