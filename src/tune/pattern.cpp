#include "tune/pattern.hpp"

#include <re2/re2.h>

#include <array>

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit {

Pattern::Pattern(const std::string& source, int line)
    : source_(source), compiled_(std::make_shared<RE2>("(?m)" + source, RE2::Quiet)) {
  if (!compiled_->ok())
    throw InputError(line, formatted("'{}' is not a valid regular expression: {}", source, compiled_->error()));
}

std::optional<Pattern::Match> Pattern::find_last(std::string_view text) const {
  const int parts = 1 + std::min(compiled_->NumberOfCapturingGroups(), 2);
  std::array<re2::StringPiece, 3> found;
  const auto part = [&](int i) { return std::string_view(found[i].data(), found[i].size()); };
  std::optional<Match> last;
  for (size_t at = 0; at <= text.size() && compiled_->Match({text.data(), text.size()}, at, text.size(),
                                                            RE2::UNANCHORED, found.data(), parts);) {
    if (!last || !found[0].empty()) last = Match{part(0), part(parts > 1 ? 1 : 0), part(2)};
    at = static_cast<size_t>(found[0].data() - text.data()) + std::max<size_t>(1, found[0].size());
  }
  return last;
}

std::optional<std::string> Pattern::last_match(std::string_view text) const {
  const auto match = find_last(text);
  return match ? std::optional<std::string>(match->first) : std::nullopt;
}

std::string Pattern::without_matches(std::string text) const {
  RE2::GlobalReplace(&text, *compiled_, "");
  return text;
}

std::string Pattern::quoted(const std::string& literal) { return RE2::QuoteMeta(literal); }

}  // namespace rigfit
