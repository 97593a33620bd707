#include "tune/replay.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/encoding.hpp"
#include "base/file_format.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "platform/files.hpp"
#include "tune/other_tuners.hpp"
#include "tune/replay/summary_rows.hpp"

namespace rigfit::tune {
namespace {

Value value_of(const std::string& cell, const NumberColumn& numbers, int line) {
  if (const auto number = numbers.read(cell, line))
    return *number == std::floor(*number) && std::abs(*number) < 1e15 ? Value(static_cast<int64_t>(*number)) : *number;
  if (has({"true", "false"}, lowercase(cell))) return lowercase(cell) == "true";
  return cell;
}

// Adds each row's position in the column's domain to its point. A missing value is a parameter that does not exist.
Domain read_column(const CsvTable& table, size_t column, std::vector<Point>& points) {
  const NumberColumn numbers(table, column);
  Value::Array values;
  std::map<std::string, int64_t> by_spelling = {{"", absent}};
  std::map<double, int64_t> by_number;
  for (size_t row = 0; row < points.size(); ++row) {
    const std::string& cell = table.rows[row].cells[column];
    const auto [known, is_new] = by_spelling.try_emplace(is_missing(cell) ? "" : cell, std::ssize(values));
    if (is_new) {
      Value value = value_of(known->first, numbers, table.rows[row].line);
      if (value.is_number()) known->second = by_number.try_emplace(value.number(), known->second).first->second;
      if (known->second == std::ssize(values)) values.push_back(std::move(value));
    }
    points[row].push_back(known->second);
  }
  return Domain(std::move(values));
}

std::optional<double> seconds_in_row(const CsvRow& row, size_t column, const NumberColumn& numbers) {
  static const Strings failures = {"inf", "+inf", "infinity", "none", "null"};
  if (is_missing(row.cells[column]) || has(failures, lowercase(row.cells[column]))) return std::nullopt;
  const auto milliseconds = numbers.read(row.cells[column], row.line);
  if (!(milliseconds > 0))
    throw InputError(row.line,
                     formatted("time_ms is '{}'; give a time above zero, or nothing for a failure", row.cells[column]));
  return *milliseconds / 1000;
}

// By a column such as "status" or "correct". Its time may well be the shortest.
bool is_marked_as_failed(const CsvRow& row, const CsvTable& table, const Columns& columns) {
  static const Strings verdicts = words("status correct is_correct passed success valid is_valid");
  static const Strings failures =
      words("false no fail failed failure error wrong invalid incorrect timeout crashed oom");
  return std::any_of(columns.others.begin(), columns.others.end(), [&](size_t column) {
    const std::string name = lowercase(table.header.cells[column]);
    const std::string cell = lowercase(row.cells[column]);
    return has(verdicts, name) && (has(failures, cell) || (cell == "0" && name != "status"));
  });
}

// Only the first columns may lack a name, as a data frame's index does.
void square_up(CsvTable& table) {
  Strings& names = table.header.cells;
  while (names.back().empty()) names.pop_back();
  const auto has_name = [](const std::string& name) { return !name.empty(); };
  const auto first_named = static_cast<size_t>(std::find_if(names.begin(), names.end(), has_name) - names.begin());
  // Between spaces, an empty cell leaves no trace, and the later ones would move.
  const size_t min_cells = table.separator == ' ' ? names.size() : names.size() - 1;
  for (CsvRow& row : table.rows) {
    for (size_t column = first_named; column < row.cells.size(); ++column) {
      if (!row.cells[column].empty() && (column >= names.size() || names[column].empty()))
        throw InputError(
            row.line,
            formatted("'{}' is in a column without a name; give each column a name in the header", row.cells[column]));
    }
    if (row.cells.size() < min_cells)
      throw InputError(row.line, formatted("it has {} cells, and the header has {}", row.cells.size(), names.size()));
    row.cells.resize(names.size());
  }
}

std::string read_text(const std::string& path) {
  const std::string text = read_file(path);
  if (const auto format = binary_format_of(text))
    throw InputError(0, formatted("it is {}; save the table as CSV", *format));
  return normalise_text(text);
}

// Row numbers and empty columns are not worth a word.
Strings left_out(const CsvTable& table, const Columns& columns) {
  Strings names;
  for (const auto* group : {&columns.row_labels, &columns.others}) {
    for (const size_t column : *group) {
      const std::string& name = table.header.cells[column];
      const auto is_empty = [&](const CsvRow& row) { return row.cells[column].empty(); };
      if (!name.empty()) {
        names.push_back(formatted("'{}'", name));
      } else if (!holds_row_numbers(table, column) && !std::all_of(table.rows.begin(), table.rows.end(), is_empty)) {
        names.push_back(formatted("number {}, which has no name", column + 1));
      }
    }
  }
  return names;
}

}  // namespace

Replay::Replay(const std::string& path, const Strings& parameters, const std::string& option) {
  in_file(path, [&] {
    const std::string text = read_text(path);
    if (trim(text).starts_with('{') || trim(text).starts_with("[{")) {
      if (!parameters.empty()) throw InputError(0, "it is JSON, which names its parameters itself");
      return take_trials(trials_of_other_tuner(parse_other_tuners_json(text)));
    }
    CsvTable table = parse_csv(text, time_column_name);
    square_up(table);
    const Columns columns = sort_columns(table, parameters, option);
    const std::vector<int> summaries = remove_summary_rows(table, columns);
    if (table.rows.empty())
      throw InputError(table.header.line, summaries.empty() ? "the table has no rows" : "the table has only summaries");
    if (parameters.empty()) refuse_doubtful_parameters(table, columns, option);
    const std::string ignored = join(left_out(table, columns), ", ");
    if (parameters.empty() && !ignored.empty())
      warnings_.push_back(
          formatted("{}: these columns are taken for no parameters: {}; {} chooses others", path, ignored, option));
    if (!summaries.empty())
      warnings_.push_back(formatted("{}:{}: {} left out", path, summaries.front(),
                                    summaries.size() == 1
                                        ? "this summary row is"
                                        : formatted("this summary row and {} more are", summaries.size() - 1)));

    std::vector<Point> points(table.rows.size());
    for (const size_t column : columns.parameters)
      space_.parameters.push_back({table.header.cells[column], read_column(table, column, points)});
    std::vector<size_t> order(points.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return points[a] < points[b]; });
    const NumberColumn times(table, columns.time);
    std::vector<Point>& rows = space_.rows.emplace();
    for (const size_t row : order) {
      const auto seconds = is_marked_as_failed(table.rows[row], table, columns)
                               ? std::nullopt
                               : seconds_in_row(table.rows[row], columns.time, times);
      if (!rows.empty() && rows.back() == points[row]) {
        if (seconds != seconds_.back())
          throw InputError(
              table.rows[row].line,
              "an earlier row has this configuration, with another time; keep one row for each" +
                  (ignored.empty() ? ""
                                   : formatted(", or choose the columns with {} (left out: {})", option, ignored)));
        continue;
      }
      rows.push_back(std::move(points[row]));
      seconds_.push_back(seconds);
    }
  });
}

// A tuner may have run a configuration twice. The first run counts, unless a later one failed.
void Replay::take_trials(const std::vector<Trial>& trials) {
  Strings names;
  for (const Trial& trial : trials) {
    for (const Value::Member& member : trial.config.members()) add_once(names, member.key);
  }
  std::vector<Point> points(trials.size());
  for (const std::string& name : names) {
    Value::Array values;
    std::map<std::string, int64_t> positions;
    for (size_t row = 0; row < trials.size(); ++row) {
      const Value* value = trials[row].config.find(name);
      if (value != nullptr && positions.try_emplace(canonical_json(*value), std::ssize(values)).second)
        values.push_back(*value);
      points[row].push_back(value != nullptr ? positions.at(canonical_json(*value)) : absent);
    }
    space_.parameters.push_back({name, Domain(std::move(values))});
  }
  std::map<Point, std::optional<double>> by_point;
  for (size_t row = 0; row < trials.size(); ++row) {
    const auto entry = by_point.try_emplace(points[row], trials[row].value).first;
    if (!trials[row].passed()) entry->second.reset();
  }
  space_.rows.emplace();
  for (const auto& [point, seconds] : by_point) {
    space_.rows->push_back(point);
    seconds_.push_back(seconds);
  }
}

Trial Replay::run(const Value& config, std::optional<double> /*best*/) {
  const auto row = std::lower_bound(space_.rows->begin(), space_.rows->end(), space_.point_of(config).value()) -
                   space_.rows->begin();
  const auto seconds = seconds_[static_cast<size_t>(row)];
  return {config, seconds, seconds ? TrialStatus::ok : TrialStatus::crashed,
          seconds ? "" : "the table has no time for it, or marks it as failed"};
}

}  // namespace rigfit::tune
