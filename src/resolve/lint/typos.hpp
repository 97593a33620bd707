#pragma once

#include <map>

#include "base/text.hpp"

namespace rigfit::lint {

// Applies `looks_like_typo` to many keys and many names, without trying each pair.
class TypoFinder {
 public:
  void add_name(const std::string& name);

  // A name that the key may be a slip for.
  std::optional<std::string> name_near(const std::string& key);

 private:
  // Each leads to a name.
  std::map<std::string, std::string> lowercase_;
  std::map<std::string, std::string> endings_;  // what follows a dot
  std::map<std::string, std::string> letters_;  // numbered siblings have the same, and the longest stands for them all
  std::map<std::string, std::optional<std::string>> answers_;  // by the key's letters
};

}  // namespace rigfit::lint
