#pragma once

#include "model/tuning.hpp"

namespace rigfit {

// One table of a settings file.
struct PromotedEntry {
  std::string level;  // "recipe" or "class"
  Strings names;      // its own, then the one that release 0.1 gave it
  Strings lines;      // TOML, without the table's heading
  std::string tuned;  // when a recipe was measured; its evidence ends with that
};

struct Promotion {
  std::string header;  // what a new settings file needs first: the app, the context and the baseline as defaults
  std::vector<PromotedEntry> entries;
  Strings notes;  // on what was not promoted

  [[nodiscard]] std::string text() const;
};

// A recipe for each record with a winner, and a class only where one configuration gains 1.05x on two architectures.
// A file that a record depends on is named from `project`, if it lies there.
Promotion promote(const std::vector<std::pair<std::string, Tuning>>& records, const std::string& project);

}  // namespace rigfit
