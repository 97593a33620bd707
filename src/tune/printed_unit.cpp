#include "tune/printed_unit.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rigfit::tune {
namespace {

// A word, as a multiple of another.
struct Multiple {
  double factor;
  std::string base;
};

std::optional<double> seconds_in_unit(std::string_view word) {
  static const std::vector<std::pair<double, Strings>> units = {
      {1e-12, words("ps")},
      {1e-9, words("ns nsec nsecs nanosecond nanoseconds")},
      {1e-6, words("us \u00b5s \u03bcs usec usecs microsecond microseconds")},
      {1e-3, words("ms msec msecs millis millisecond milliseconds")},
      {1, words("s sec secs second seconds")},
      {60, words("min mins minute minutes")},
      {3600, words("h hr hrs hour hours")},
      {86400, words("day days")}};
  // In a symbol, or in "Msec", the case has a meaning. "Min" is a minimum.
  const bool keeps_case = word.size() < 3 || word.starts_with("Msec") || lowercase(word) == "min";
  for (const auto& [seconds, names] : units) {
    if (has(names, keeps_case ? std::string(word) : lowercase(word))) return seconds;
  }
  return std::nullopt;
}

std::string usual_base(std::string_view word) {
  if (has({"byte", "bytes", "Byte", "Bytes"}, word)) return "B";
  return has({"bits", "b"}, word) ? "bit" : std::string(word);
}

// Every way to read the word, since "Mops" may be a million ops, and "items" is no multiple of "tems".
std::vector<Multiple> readings_of(std::string_view word) {
  if (const auto seconds = seconds_in_unit(word)) return {{*seconds, "s"}};
  static const std::vector<std::pair<std::string_view, double>> prefixes = {
      {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30},   {"Ti", 0x1p40},   {"k", 1e3},
      {"K", 1e3},     {"M", 1e6},     {"G", 1e9},       {"T", 1e12},      {"P", 1e15},
      {"m", 1e-3},    {"u", 1e-6},    {"\u00b5", 1e-6}, {"\u03bc", 1e-6}, {"n", 1e-9}};
  std::vector<Multiple> readings = {{1, usual_base(word)}};
  for (const auto& [prefix, factor] : prefixes) {
    // A lone "k" is a thousand, but a lone "m" or "n" is more likely something else.
    if (word.starts_with(prefix) && (factor > 1 || word.size() > prefix.size()))
      readings.push_back({factor, usual_base(word.substr(prefix.size()))});
  }
  return readings;
}

std::optional<double> ratio_of_words(std::string_view from, std::string_view to) {
  for (const Multiple& one : readings_of(from)) {
    for (const Multiple& other : readings_of(to)) {
      if (one.base == other.base) return one.factor / other.factor;
    }
  }
  return std::nullopt;
}

std::pair<std::string_view, std::string_view> split_at_slash(std::string_view unit) {
  const size_t slash = unit.find('/');
  return {unit.substr(0, slash), slash == std::string_view::npos ? "" : unit.substr(slash + 1)};
}

}  // namespace

bool is_known_unit(std::string_view word) {
  const auto [above, below] = split_at_slash(word);
  const auto readings = readings_of(above);
  const auto is_known = [](const Multiple& one) { return has({"B", "bit", "Hz", "J", "W"}, one.base); };
  return seconds_in_unit(above) || seconds_in_unit(below) || std::any_of(readings.begin(), readings.end(), is_known);
}

std::optional<double> convert_unit(double value, std::string_view from, std::string_view to) {
  if (from == to) return value;
  const auto [from_above, from_below] = split_at_slash(from);
  const auto [to_above, to_below] = split_at_slash(to);
  const auto above = ratio_of_words(from_above, to_above);
  const auto below = ratio_of_words(from_below, to_below);
  if (above && below) return value * *above / *below;
  const auto rising = ratio_of_words(from_below, to_above);
  const auto sinking = ratio_of_words(from_above, to_below);
  if (!rising || !sinking || from_below.empty() || value == 0) return std::nullopt;
  return *rising / (value * *sinking);
}

}  // namespace rigfit::tune
