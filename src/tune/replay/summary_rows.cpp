#include "tune/replay/summary_rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit::tune {
namespace {

// How much a cell sounds like the label of a summary. "max" may be a number of threads, and "sum" an operation.
enum class Label { none, also_a_size, also_a_word, summary };

Label label_of_word(const std::string& word) {
  static const Strings summaries =
      words("total totals subtotal summary overall gesamt gesamtergebnis summe mittelwert");
  static const Strings statistics =
      words("sum mean average avg geomean median std stdev stddev sd se sem stderr var variance count");
  static const Strings sizes = words("min minimum max maximum all best worst fastest slowest");
  if (has(summaries, word)) return Label::summary;
  if (has(statistics, word)) return Label::also_a_word;
  return has(sizes, word) ? Label::also_a_size : Label::none;
}

// Also "Mean time:" and Excel's "32 Total".
Label label_of(std::string cell) {
  std::erase_if(cell, [](char c) { return c == ':' || c == '.'; });
  const Strings parts = words(lowercase(cell));
  return parts.empty() ? Label::none : std::max(label_of_word(parts.front()), label_of_word(parts.back()));
}

// The label of a row of pandas' describe().
bool is_statistic(const std::string& cell) {
  static const Strings all = words("count mean std min 25% 50% 75% max");
  return has(all, cell);
}

bool is_capitalised(const std::string& cell) { return cell[0] >= 'A' && cell[0] <= 'Z'; }

bool is_text(const std::string& cell) {
  return cell.find_first_not_of("0123456789.,+-eE '") != std::string::npos && !is_missing(cell) &&
         !has({"true", "false"}, lowercase(cell));
}

// What a column holds, apart from labels.
struct Contents {
  Contents(const CsvTable& table, size_t column) {
    for (const CsvRow& row : table.rows) {
      const std::string& cell = row.cells[column];
      if (is_text(cell)) {
        ++uses[cell];
      } else if (!is_missing(cell)) {
        ++numbers;
      }
    }
    for (const auto& [text, count] : uses) {
      if (label_of(text) != Label::none || is_statistic(text)) continue;
      texts += count;
      has_capitals = has_capitals || is_capitalised(text);
    }
  }

  [[nodiscard]] bool is_numeric() const { return numbers > 0 && numbers >= texts; }

  std::map<std::string, size_t> uses;  // of each text
  size_t numbers = 0;
  size_t texts = 0;
  bool has_capitals = false;
};

enum class Verdict { configuration, doubtful, summary };

class Judge {
 public:
  Judge(const CsvTable& table, const Columns& columns) : columns_(columns), times_(table, columns.time) {
    for (const auto* group : {&columns.row_labels, &columns.parameters}) {
      for (const size_t column : *group) contents_.try_emplace(column, table, column);
    }
    for (const CsvRow& row : table.rows) {
      const auto is_suspect = [&](const auto& column) { return stands_out(row.cells[column.first], column.second); };
      const auto time = time_of(row);
      if (time && std::none_of(contents_.begin(), contents_.end(), is_suspect)) plain_times_.push_back(*time);
    }
    std::sort(plain_times_.begin(), plain_times_.end());
    sum_ = std::accumulate(plain_times_.begin(), plain_times_.end(), 0.0);
  }

  [[nodiscard]] bool is_summary(const CsvRow& row) const {
    for (const size_t column : columns_.row_labels) {
      const std::string& cell = row.cells[column];
      const Contents& contents = contents_.at(column);
      if (!stands_out(cell, contents)) continue;
      if (contents.is_numeric() || is_statistic(cell) || by_words(row, cell, contents)) return true;
    }
    const std::string* doubtful = nullptr;
    for (const size_t column : columns_.parameters) {
      const Verdict verdict = by_parameter(row, column);
      if (verdict == Verdict::summary) return true;
      if (verdict == Verdict::doubtful) doubtful = &row.cells[column];
    }
    if (doubtful != nullptr) {
      throw InputError(row.line, formatted("'{}' may be a parameter's value or the label of a summary row; delete the "
                                           "row, or give the value another name",
                                           *doubtful));
    }
    if (filled_parameters(row) == 0 && !row.cells[columns_.time].empty())
      throw InputError(row.line, "the row has a time but no parameter, as a summary has; delete it, or fill it in");
    return false;
  }

 private:
  static bool stands_out(const std::string& cell, const Contents& contents) {
    return is_text(cell) && (contents.is_numeric() || label_of(cell) != Label::none || is_statistic(cell));
  }

  [[nodiscard]] std::optional<double> time_of(const CsvRow& row) const {
    return times_.read(row.cells[columns_.time], row.line);
  }

  [[nodiscard]] int64_t filled_parameters(const CsvRow& row) const {
    return std::count_if(columns_.parameters.begin(), columns_.parameters.end(),
                         [&](size_t column) { return !is_missing(row.cells[column]); });
  }

  [[nodiscard]] bool sums_up_the_times(const CsvRow& row) const {
    const auto time = time_of(row);
    const size_t count = plain_times_.size();
    if (!time || count < 2) return false;
    const auto is_near = [&](double figure) {
      return std::abs(*time - figure) <= 0.005 * figure;
    };  // it may be rounded
    return *time == plain_times_.front() || *time == plain_times_.back() || is_near(sum_) ||
           is_near(sum_ / static_cast<double>(count)) ||
           *time == (plain_times_[(count - 1) / 2] + plain_times_[count / 2]) / 2;
  }

  // Whether a label looks out of place in a column of text.
  [[nodiscard]] bool by_words(const CsvRow& row, const std::string& cell, const Contents& contents) const {
    return label_of(cell) == Label::summary || (is_capitalised(cell) && contents.texts > 0 && !contents.has_capitals) ||
           (contents.uses.at(cell) == 1 && sums_up_the_times(row));
  }

  [[nodiscard]] Verdict by_parameter(const CsvRow& row, size_t column) const {
    const std::string& cell = row.cells[column];
    const Contents& contents = contents_.at(column);
    if (!stands_out(cell, contents)) return Verdict::configuration;
    const Label label = label_of(cell);
    const bool is_alone = columns_.parameters.size() > 1 && filled_parameters(row) == 1;
    const bool is_once = contents.uses.at(cell) == 1;
    if (!contents.is_numeric()) {
      if (label == Label::none) return Verdict::configuration;
      return (is_alone && is_once) || by_words(row, cell, contents) ? Verdict::doubtful : Verdict::configuration;
    }
    const bool is_described = is_statistic(cell) && contents.uses.contains("count");
    if (label >= Label::also_a_word || is_described || (label != Label::none && is_alone)) return Verdict::summary;
    // A size such as "max" or "auto" is in lower case, and has a time of its own.
    const bool is_size = label == Label::none || has({"max", "all"}, cell) || (!is_once && !is_capitalised(cell));
    if (!is_size || (is_once && (is_alone || sums_up_the_times(row)))) return Verdict::doubtful;
    return Verdict::configuration;
  }

  const Columns& columns_;
  NumberColumn times_;
  std::map<size_t, Contents> contents_;  // by column
  std::vector<double> plain_times_;      // of the rows that are surely no summaries, sorted
  double sum_ = 0;
};

struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double number) {
    count += 1;
    sum += number;
    squares += number * number;
  }
  [[nodiscard]] double mean() const { return sum / count; }
  [[nodiscard]] double deviation() const { return std::sqrt((squares - sum * mean()) / (count - 1)); }
};

// A data frame that is saved without its index loses the labels of its summary rows. What is left to tell them by is
// that each number is the same statistic of those above it.
void refuse_unlabelled_summaries(const CsvTable& table, const Columns& columns) {
  std::vector<size_t> used = columns.parameters;
  used.push_back(columns.time);
  std::vector<NumberColumn> readers;
  for (const size_t column : used) readers.emplace_back(table, column);
  std::vector<Moments> above(used.size());
  for (const CsvRow& row : table.rows) {
    int numbers = 0;
    bool is_count = true;
    bool is_mean = true;
    bool is_deviation = true;
    bool has_fraction = false;  // a whole mean may well be a configuration of its own
    for (size_t i = 0; i < used.size(); ++i) {
      const auto number = readers[i].read(row.cells[used[i]], row.line);
      if (!number) continue;
      const auto is_near = [&](double figure) { return std::abs(*number - figure) <= 1e-5 * std::abs(figure); };
      ++numbers;
      is_count = is_count && above[i].count > 2 && *number == above[i].count;
      is_mean = is_mean && above[i].count > 2 && is_near(above[i].mean());
      is_deviation = is_deviation && above[i].count > 2 && is_near(above[i].deviation());
      has_fraction = has_fraction || (used[i] != columns.time && *number != std::floor(*number));
      above[i].add(*number);
    }
    if (numbers > 1 && (is_count || (has_fraction && (is_mean || is_deviation))))
      throw InputError(row.line, "this row sums up those above it, but has no label; delete the summary rows");
  }
}

}  // namespace

std::vector<int> remove_summary_rows(CsvTable& table, const Columns& columns) {
  const Judge judge(table, columns);
  std::vector<int> lines;
  for (const CsvRow& row : table.rows) {
    if (judge.is_summary(row)) lines.push_back(row.line);
  }
  std::erase_if(table.rows,
                [&](const CsvRow& row) { return std::binary_search(lines.begin(), lines.end(), row.line); });
  refuse_unlabelled_summaries(table, columns);
  return lines;
}

}  // namespace rigfit::tune
