#include "tune/last_match.hpp"

#include <algorithm>

namespace rigfit::tune {
namespace {

constexpr size_t searched_at_a_time = size_t{1} << 18;
constexpr size_t overlap = size_t{1} << 13;  // so a match over several lines may be this long

}  // namespace

void LastMatch::search(size_t length) {
  const std::string_view text = std::string_view(unsearched_).substr(0, length);
  const auto match = pattern_.find_last(text);
  if (!match || match->whole.empty()) return;
  const auto begin = static_cast<size_t>(match->whole.data() - text.data());
  const size_t line_start = begin == 0 ? 0 : text.rfind('\n', begin - 1) + 1;
  lines_ = text.substr(line_start, text.find('\n', begin + match->whole.size()) - line_start);
}

void LastMatch::add(std::string_view bytes) {
  unsearched_ += bytes;
  if (unsearched_.size() < searched_at_a_time) return;
  // Whole lines, or a number could be cut in two. A progress bar ends its lines with a carriage return.
  size_t length = unsearched_.find_last_of("\n\r") + 1;
  if (length < searched_at_a_time / 2) length = unsearched_.find_last_not_of("0123456789.,") + 1;
  if (length < searched_at_a_time / 2) length = unsearched_.size();
  search(length);
  unsearched_.erase(0, std::min(unsearched_.find('\n', length - overlap), length - 1) + 1);
}

std::string LastMatch::finish() {
  search(unsearched_.size());
  return lines_;
}

}  // namespace rigfit::tune
