#pragma once

#include "tune/pattern.hpp"

namespace rigfit::tune {

// Follows an output that is too long to keep, and remembers the lines of a pattern's last match.
class LastMatch {
 public:
  explicit LastMatch(const std::string& pattern) : pattern_(pattern) {}

  void add(std::string_view bytes);
  std::string finish();  // empty if nothing matched

 private:
  void search(size_t length);

  Pattern pattern_;
  std::string unsearched_;
  std::string lines_;
};

}  // namespace rigfit::tune
