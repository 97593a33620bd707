#pragma once

#include <optional>
#include <string_view>

#include "base/text.hpp"

namespace rigfit {

inline constexpr size_t max_csv_columns = 16384;  // as in Excel

struct CsvRow {
  int line;
  Strings cells;  // trimmed
  bool starts_quoted = false;
};

struct CsvTable {
  char separator;
  CsvRow header;
  std::vector<CsvRow> rows;
};

// As spreadsheets, pandas, R and NumPy save it: commas, semicolons, tabs or spaces; title rows; empty rows; a header
// after "# ". The header is the first row with a cell `key_column`, ignoring case. R's row names get an empty name.
// Throws InputError.
CsvTable parse_csv(std::string_view text, std::string_view key_column);

// Empty, or what those programs write for a missing value: NA, nan, #N/A and the like.
bool is_missing(std::string_view cell);

// Whether the column counts the rows, from 0 or 1 and in any order.
bool holds_row_numbers(const CsvTable& table, size_t column);

// Reads one column's numbers, whose decimal mark it learns from all of them.
class NumberColumn {
 public:
  NumberColumn(const CsvTable& table, size_t column);

  // Empty when the cell is no number. Throws InputError when "1,234" could be either of two.
  [[nodiscard]] std::optional<double> read(const std::string& cell, int line) const;

 private:
  std::optional<char> decimal_mark_;
};

}  // namespace rigfit
