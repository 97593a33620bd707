#include "tune/printed_number.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "tune/printed_unit.hpp"

namespace rigfit::tune {
namespace {

constexpr std::string_view number_characters = "0123456789.,'";
// No-break spaces, wide and narrow, which French and Russian locales put between groups of digits.
constexpr std::array<std::string_view, 2> group_spaces = {"\u00a0", "\u202f"};

[[noreturn]] void refuse_number(const std::string& reason) { throw Error(Failure::wrong_result, reason); }

bool digit_at(std::string_view text, size_t at) { return at < text.size() && is_digit(text[at]); }
bool is_at(std::string_view text, size_t at, std::string_view any_of) {
  return at < text.size() && contains(any_of, text.substr(at, 1));
}

size_t after_digits(std::string_view text, size_t at) {
  return std::min(text.find_first_not_of("0123456789", at), text.size());
}
size_t before_digits(std::string_view text, size_t at) {
  while (digit_at(text, at - 1)) --at;
  return at;
}

size_t after_exponent(std::string_view text, size_t at) {
  const size_t digits = at + (is_at(text, at + 1, "+-") ? 2 : 1);
  return is_at(text, at, "eE") && digit_at(text, digits) ? after_digits(text, digits) : at;
}

// The length of a mark at `at` that can only stand between groups of digits, if a group follows it.
size_t group_mark_at(std::string_view text, size_t at) {
  size_t length = is_at(text, at, "'") ? 1 : 0;
  for (const std::string_view space : group_spaces) {
    if (at <= text.size() && text.substr(at).starts_with(space)) length = space.size();
  }
  return length > 0 && digit_at(text, at - 1) && after_digits(text, at + length) == at + length + 3 ? length : 0;
}

bool is_grouped_by(std::string_view digits, char mark) {
  const Strings groups = split(digits, mark);
  const auto is_group = [](const std::string& group) { return group.size() == 3; };
  // India writes 12,34,567.
  const auto is_indian_group = [](const std::string& group) { return group.size() == 2; };
  if (groups.size() < 2 || groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0' || !is_group(groups.back()))
    return false;
  return std::all_of(groups.begin() + 1, groups.end() - 1, is_group) ||
         (mark == ',' && std::all_of(groups.begin() + 1, groups.end() - 1, is_indian_group));
}

// With a point as its decimal mark, and no groups. Empty if it is no number.
std::optional<std::string> plain_spelling(std::string digits) {
  for (const char mark : {'\'', ' '}) {
    if (!contains(digits, {&mark, 1})) continue;
    if (!is_grouped_by(digits.substr(0, digits.find_first_of(".,")), mark)) return std::nullopt;
    std::erase(digits, mark);
  }
  const size_t last = digits.find_last_of(".,");
  if (last == std::string::npos) return digits;
  const char mark = digits[last];
  const char other = mark == '.' ? ',' : '.';
  if (digits.find(mark) != last) {
    if (contains(digits, {&other, 1}) || !is_grouped_by(digits, mark)) return std::nullopt;
    std::erase(digits, mark);
    return digits;
  }
  if (mark == ',' && !contains(digits, ".") && is_grouped_by(digits, ',')) {
    refuse_number(
        formatted("in '{}' the comma may mark thousands or decimals; let the program print without one, as "
                  "with LC_ALL=C",
                  digits));
  }
  if (contains(digits, {&other, 1}) && !is_grouped_by(digits.substr(0, last), other)) return std::nullopt;
  std::erase(digits, other);
  std::replace(digits.begin(), digits.end(), ',', '.');
  return digits;
}

bool is_unit_character(char c) { return is_letter(c) || c == '/' || c == '%' || static_cast<unsigned char>(c) >= 0x80; }

size_t after_any_of(std::string_view text, size_t at, std::string_view characters) {
  return std::min(text.find_first_not_of(characters, at), text.size());
}

// Spaces of any width, and a terminal's codes for colours.
size_t after_gap(std::string_view text, size_t at) {
  for (;;) {
    at = after_any_of(text, at, " \t");
    const std::string_view rest = text.substr(at);
    const auto* space = std::find_if(group_spaces.begin(), group_spaces.end(),
                                     [&](std::string_view one) { return rest.starts_with(one); });
    const size_t code_end = after_any_of(text, at + 2, "0123456789;");
    if (space != group_spaces.end()) {
      at += space->size();
    } else if (rest.starts_with("\x1b[") && is_at(text, code_end, "m")) {
      at = code_end + 1;
    } else {
      return at;
    }
  }
}

// As in "950 ± 3 us", where one unit serves both numbers.
size_t after_uncertainty(std::string_view text, size_t at) {
  for (const std::string_view sign : {"\u00b1", "+/-", "+-"}) {
    if (!text.substr(at).starts_with(sign)) continue;
    const size_t end = after_exponent(text, after_any_of(text, after_gap(text, at + sign.size()), number_characters));
    return after_gap(text, end + (is_at(text, end, "%") ? 1 : 0));
  }
  return at;
}

std::string word_at(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  return {rest.begin(), std::find_if_not(rest.begin(), rest.end(), is_unit_character)};
}

// Whether a smaller unit of time follows a larger, as in 1m30s or "1 min 50 s".
bool goes_on(std::string_view text, const std::string& word, size_t end) {
  const auto seconds_in = [](const std::string& unit) { return convert_unit(1, unit == "m" ? "min" : unit, "s"); };
  const double seconds = seconds_in(word).value_or(0);
  if (seconds < 60 || !is_known_unit(word == "m" ? "min" : word)) return false;
  if (digit_at(text, end)) return true;
  if (!is_at(text, end, " ") || !digit_at(text, end + 1)) return false;
  const std::string next = word_at(text, after_gap(text, after_any_of(text, end + 1, number_characters)));
  return seconds_in(next).value_or(seconds) < seconds;
}

void refuse_if_it_goes_on(std::string_view text, const std::string& word, size_t end) {
  if (goes_on(text, word, end))
    refuse_number(formatted("the figure goes on after '{}', as in 1m30s; let the program print one number", word));
}

bool is_zero_before(std::string_view text, size_t end) {
  const size_t begin = before_digits(text, end);
  return after_any_of(text, begin, "0") >= end;
}

// The pattern took only the seconds of a time such as 1m30s.
void refuse_larger_part_before(std::string_view text, size_t at) {
  const size_t end = at - (is_at(text, at - 1, " ") ? 1 : 0);
  size_t begin = end;
  while (begin > 0 && is_letter(text[begin - 1])) --begin;
  const size_t number_end = begin - (is_at(text, begin - 1, " ") ? 1 : 0);
  if (!is_zero_before(text, number_end)) refuse_if_it_goes_on(text, std::string(text.substr(begin, end - begin)), end);
}

// Empty where the next word is another field's name, as in "speed=40 m=3".
std::string unit_at(std::string_view text, size_t at) {
  const size_t begin = after_uncertainty(text, after_gap(text, at));
  if (is_at(text, begin, "[(")) {
    const std::string word = word_at(text, begin + 1);
    const bool is_unit = is_known_unit(word) && word != "min";  // there, it is a minimum
    return is_unit && is_at(text, begin + 1 + word.size(), "])") ? word : "";
  }
  const std::string word = word_at(text, begin);
  const size_t end = begin + word.size();
  if (begin == at || !digit_at(text, end)) refuse_if_it_goes_on(text, word, end);
  return is_at(text, end, "=:_0123456789") ? "" : word;
}

// The pattern took only the minutes or only the seconds of a time such as 1:02.5.
void refuse_colon_at(std::string_view text, size_t colon) {
  if (!is_at(text, colon, ":") || !digit_at(text, colon - 1) || after_digits(text, colon + 1) != colon + 3) return;
  const size_t begin = before_digits(text, colon);
  if (begin > 0 && (is_letter(text[begin - 1]) || is_at(text, begin - 1, "._"))) return;  // a name or another figure
  const size_t end = after_any_of(text, colon, "0123456789:.");
  const std::string unit = word_at(text, after_gap(text, end));
  if (text[colon + 1] > '5' || (is_known_unit(unit) && convert_unit(1, unit, "s").value_or(0) < 1))
    return;  // 8:12.5 ms
  refuse_number(
      formatted("the pattern takes only a part of '{}'; if that is a time, let the program print seconds, and "
                "else put the colon beside the group",
                text.substr(begin, end - begin)));
}

// Moves back over what the pattern has left out of a number's start: digits, a point, an exponent, groups, a sign.
size_t true_start(std::string_view text, size_t begin, std::string_view found) {
  const size_t mark = begin - (is_at(text, begin - 1, "+-") ? 2 : 1);
  if (is_at(text, mark, "eE") && digit_at(text, mark - 1) && !contains(found, ".")) begin = mark;
  begin = before_digits(text, begin);
  if (is_at(text, begin - 1, ".") && digit_at(text, begin - 2) && !contains(found, "."))
    begin = before_digits(text, begin - 1);
  for (size_t length = 1; length <= 3 && length < begin; ++length) {
    if (group_mark_at(text, begin - length) != length) continue;
    begin = before_digits(text, begin - length);
    length = 0;
  }
  const bool is_negative = is_at(text, begin - 1, "-") && (begin == 1 || is_at(text, begin - 2, " \t\n=:(["));
  return is_negative ? begin - 1 : begin;
}

size_t true_end(std::string_view text, size_t end, std::string_view found) {
  end = after_digits(text, end);
  while (const size_t length = group_mark_at(text, end)) end += length + 3;
  if (is_at(text, end, ".") && digit_at(text, end + 1) && !contains(found, ".")) end = after_digits(text, end + 1);
  return after_exponent(text, end);
}

// Digits on the far side of a comma that the pattern does not mention are either this number's or another's.
void refuse_comma_at(std::string_view text, size_t comma) {
  if (!is_at(text, comma, ",") || !digit_at(text, comma - 1) || !digit_at(text, comma + 1)) return;
  const size_t begin = text.find_last_not_of(number_characters, comma) + 1;
  const size_t end = std::min(text.find_first_not_of(number_characters, comma), text.size());
  if (begin > 0 && is_at(text, begin, ",")) return;  // a row of a table, whose earlier cells are words
  std::string whole(text.substr(begin, end - begin));
  while (!is_digit(whole.back())) whole.pop_back();
  const bool is_one_group = !contains(whole, ".") && is_grouped_by(whole, ',');
  if (!is_one_group && !plain_spelling(whole)) return;  // no number is spelt so, and so it is a list
  refuse_number(
      formatted("the pattern takes only a part of '{:.40}'; if that is one number, let the pattern's group "
                "take commas too, and else put the comma beside the group",
                whole));
}

}  // namespace

PrintedNumber read_printed_number(std::string_view text) {
  std::string rest(trim(text));
  for (const std::string_view space : group_spaces) {
    for (size_t at = rest.find(space); at != std::string::npos; at = rest.find(space, at))
      rest.replace(at, space.size(), " ");
  }
  const size_t begin = is_at(rest, 0, "+-") ? 1 : 0;
  size_t end = begin;
  while (is_at(rest, end, number_characters) || (is_at(rest, end, " ") && digit_at(rest, end + 1))) ++end;
  while (end > begin && !is_digit(rest[end - 1]) && after_exponent(rest, end) == end) --end;  // a sentence's full stop
  const size_t number_end = after_exponent(rest, end);
  const auto plain = plain_spelling(rest.substr(begin, end - begin));
  const double number =
      parse_number(plain.value_or("none") + rest.substr(end, number_end - end)).value_or(std::nan(""));
  const std::string unit = unit_at(rest, number_end);
  const size_t unit_end = unit.empty() ? number_end : rest.find(unit, number_end) + unit.size();
  const std::string_view left_over = trim(std::string_view(rest).substr(unit_end));
  if (!std::isfinite(number) || left_over.find_first_not_of(".,;)]") != std::string_view::npos)
    refuse_number(formatted("the metric is '{:.40}', not a finite number", text));
  return {rest.starts_with('-') ? -number : number, unit};
}

PrintedNumber read_printed_number(std::string_view text, const Pattern::Match& match) {
  const std::string_view found = trim(match.first);
  if (found.empty()) refuse_number("the metric is empty, not a finite number");
  size_t begin = static_cast<size_t>(found.data() - text.data());
  size_t end = begin + found.size();
  // What the pattern itself puts around its group is meant, and so only an open end is looked beyond.
  if (found.data() == match.whole.data() && is_digit(found.front())) {
    begin = true_start(text, begin, found);
    refuse_comma_at(text, begin - 1);
    if (begin > 0 && !is_zero_before(text, begin - 1)) refuse_colon_at(text, begin - 1);
    refuse_larger_part_before(text, begin);
  }
  const bool is_open = found.data() + found.size() == match.whole.data() + match.whole.size();
  if (is_open && is_digit(found.back())) {
    end = true_end(text, end, found);
    refuse_comma_at(text, end);
    refuse_colon_at(text, end);
  }
  PrintedNumber number = read_printed_number(text.substr(begin, end - begin));
  if (is_digit(found.back())) {
    number.unit = unit_at(text, end);
  } else if (!number.unit.empty()) {
    number.unit += unit_at(text, end).starts_with('/') ? unit_at(text, end) : "";  // as when \w+ takes MB of MB/s
  }
  if (number.unit.empty() && !match.second.empty()) number.unit = unit_at(match.second, 0);
  return number;
}

}  // namespace rigfit::tune
