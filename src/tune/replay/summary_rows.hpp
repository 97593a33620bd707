#pragma once

#include "tune/replay/columns.hpp"

namespace rigfit::tune {

// Removes the rows that sum up the others, such as "Total" and those of describe(), and gives their lines. Throws
// InputError for a row that may be either a summary or a configuration.
std::vector<int> remove_summary_rows(CsvTable& table, const Columns& columns);

}  // namespace rigfit::tune
