#pragma once

#include "base/text.hpp"

// What the text of a script names, found without parsing its language.
namespace rigfit::tune {

struct Import {
  size_t dots = 0;  // before a relative one
  Strings modules;  // in "from a import b", b may be a module too
};

std::vector<Import> python_imports(std::string_view text);

// What stands between quotes within one line.
Strings quoted_texts(std::string_view text);

Strings words_between(std::string_view line, std::string_view separators);

}  // namespace rigfit::tune
