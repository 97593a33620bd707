#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace rigfit {

// A regular expression that runs in linear time, whatever a program prints. ^ and $ match at every line.
class Pattern {
 public:
  explicit Pattern(const std::string& source, int line = 0);  // throws InputError

  // Views of the text that was searched.
  struct Match {
    std::string_view whole;
    std::string_view first;   // group; the whole match where there is none
    std::string_view second;  // group; empty where there is none
  };

  [[nodiscard]] std::optional<Match> find_last(std::string_view text) const;
  // The first group of the last match, or that whole match where there is no group.
  [[nodiscard]] std::optional<std::string> last_match(std::string_view text) const;
  [[nodiscard]] std::string without_matches(std::string text) const;
  [[nodiscard]] const std::string& source() const { return source_; }

  static std::string quoted(const std::string& literal);

 private:
  std::string source_;
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace rigfit
