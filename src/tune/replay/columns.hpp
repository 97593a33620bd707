#pragma once

#include "base/csv.hpp"

// Tells a replay table's parameters from what else people keep beside them: row numbers, other results and notes.
namespace rigfit::tune {

inline constexpr std::string_view time_column_name = "time_ms";

struct Columns {
  size_t time = 0;
  std::vector<size_t> parameters;
  std::vector<size_t> row_labels;  // row numbers or names, as a data frame's index
  std::vector<size_t> others;
};

// By the names of the columns, unless the user has `named` the parameters. Every row must be as wide as the header.
// Throws InputError.
Columns sort_columns(const CsvTable& table, const Strings& named, const std::string& option);

// By their values, so the summary rows must be gone. Throws InputError for a parameter that may as well be none.
void refuse_doubtful_parameters(const CsvTable& table, const Columns& columns, const std::string& option);

}  // namespace rigfit::tune
