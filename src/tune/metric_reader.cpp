#include "tune/metric_reader.hpp"

#include <cmath>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "platform/captured.hpp"
#include "tune/lenient_json.hpp"
#include "tune/outputs.hpp"
#include "tune/printed_unit.hpp"

namespace rigfit::tune {
namespace {

const Value* follow(const Value& document, const std::string& pointer) {
  const Value* at = &document;
  const Strings steps = split(pointer, '/');
  for (size_t i = 1; i < steps.size() && at != nullptr; ++i) {
    std::string key;
    for (size_t c = 0; c < steps[i].size(); ++c)
      key += steps[i][c] != '~' ? steps[i][c] : steps[i][++c] == '1' ? '/' : '~';
    const int64_t index = parse_integer(key).value_or(-1);
    at = at->is_object()                                                   ? at->find(key)
         : at->is_array() && index >= 0 && index < std::ssize(at->items()) ? &at->items()[static_cast<size_t>(index)]
                                                                           : nullptr;
  }
  return at;
}

// Where the bracket at `start` closes, or npos.
size_t closing_bracket(std::string_view text, size_t start) {
  int depth = 0;
  bool quoted = false;
  for (size_t at = start; at < text.size(); ++at) {
    const char c = text[at];
    if (quoted && c == '\\') ++at;
    if (c == '"') quoted = !quoted;
    if (!quoted && (c == '{' || c == '[')) ++depth;
    if (!quoted && (c == '}' || c == ']') && --depth == 0) return at;
  }
  return std::string_view::npos;
}

struct PointedValue {
  std::string text;
  std::string unit;   // from a member beside it
  size_t offset = 0;  // of its document
};

std::string unit_beside(const Value& document, const std::string& pointer) {
  const size_t slash = pointer.rfind('/');
  if (slash == std::string::npos) return {};
  const std::string parent = pointer.substr(0, slash);
  // The first is Google Benchmark's, and holds for its times alone.
  const Value* unit = pointer.ends_with("_time") ? follow(document, parent + "/time_unit") : nullptr;
  for (const std::string& name : {pointer + "Unit", pointer + "_unit", parent + "/unit", parent + "/units"}) {
    if (unit == nullptr) unit = follow(document, name);
  }
  return unit != nullptr && unit->is_text() ? unit->text() : "";
}

// The output may be one document, lines of JSON, or documents among log lines.
std::optional<PointedValue> last_pointed(std::string_view text, const std::string& pointer) {
  constexpr int max_unclosed = 100;  // each costs a pass over the rest
  std::optional<PointedValue> last;
  int unclosed = 0;
  for (size_t at = text.find_first_of("{["); at != std::string_view::npos && unclosed < max_unclosed;
       at = text.find_first_of("{[", at + 1)) {
    const size_t end = closing_bracket(text, at);
    unclosed += end == std::string_view::npos ? 1 : 0;
    if (end == std::string_view::npos) continue;
    try {
      const Value document = parse_json(quote_non_finite_numbers(text.substr(at, end - at + 1)));
      if (const Value* found = follow(document, pointer))
        last = {plain_text(*found), unit_beside(document, pointer), at};
    } catch (const InputError&) {
      at = end;  // brackets in a log line
    }
    at = end;
  }
  return last;
}

[[noreturn]] void refuse_metric(const std::string& reason) { throw Error(Failure::wrong_result, reason); }

PrintedNumber read_by_pattern(const Pattern& pattern, Stream stream, const Execution& run) {
  Execution shown{.out = run.out, .err = run.err};
  for (const Excerpt& excerpt : run.excerpts) {
    if (excerpt.pattern != pattern.source()) continue;
    if (!run.hash_if_cut.empty()) shown.out = excerpt.out;
    if (run.err_was_cut) shown.err = excerpt.err;
  }
  const std::string text = stream_of(shown, stream);
  const auto match = pattern.find_last(text);
  if (!match) refuse_metric("the metric is missing from " + name_of(stream));
  return read_printed_number(text, *match);
}

PrintedNumber read_by_pointer(const std::string& pointer, Stream stream, const Execution& run) {
  for (const Stream one : {Stream::err, Stream::out}) {
    if (stream != one && stream != Stream::both) continue;
    const auto found = last_pointed(one == Stream::out ? run.out : run.err, pointer);
    const bool was_cut = one == Stream::out ? !run.hash_if_cut.empty() : run.err_was_cut;
    if (was_cut && (!found || found->offset < Captured::half_limit))
      refuse_metric(formatted("{} is too long, and the last figure may lie in the part that was cut", name_of(one)));
    if (!found) continue;
    PrintedNumber number = read_printed_number(found->text);
    if (number.unit.empty()) number.unit = found->unit;
    return number;
  }
  refuse_metric("the metric is missing from " + name_of(stream));
}

std::string name_of_limit(size_t position) { return formatted("unit-of-limit-{}", position + 1); }

}  // namespace

PrintedNumber read_metric(const Metric& metric, const Execution& run) {
  if (metric.regex) return read_by_pattern(*metric.regex, metric.stream, run);
  if (metric.pointer) return read_by_pointer(*metric.pointer, metric.stream, run);
  if (metric.measure == Measured::memory) return {static_cast<double>(run.peak_memory_bytes), "B"};
  if (!metric.is_energy()) return {run.seconds, "s"};
  if (!run.joules) refuse_metric("its energy is unknown: " + run.why_no_joules);
  return {*run.joules, "J"};
}

double MetricReader::in_one_unit(const Metric& metric, const Execution& run, const std::string& name) {
  const auto [value, unit] = read_metric(metric, run);
  if (const auto converted = metric.unit.empty() ? std::nullopt : convert_unit(value, unit, metric.unit))
    return *converted;
  if (!metric.regex && !metric.pointer) return value;
  // 3G may be 3 GB or 3 GiB, but it is not 3 MiB. Rates have too many spellings to tell, and a unit in JSON may be
  // another member's.
  const auto is_plain = [](const std::string& word) { return is_known_unit(word) && !contains(word, "/"); };
  const bool is_other_unit = has({"k", "K", "M", "G", "T"}, unit) || (metric.regex && is_plain(unit));
  if ((metric.min || metric.max) && is_plain(metric.unit) && is_other_unit)
    refuse_metric(formatted("a limited figure is in '{}', which cannot be converted to '{}'", unit, metric.unit));
  const std::string first = references_.keep_first(name, unit);
  const auto converted = convert_unit(value, unit, first);
  // Any word may follow a number, so only one that is a unit must stay the same.
  if (!converted && (is_known_unit(unit) || is_known_unit(first)))
    refuse_metric(
        formatted("its figure is in '{}', but an earlier one was in '{}'; --fresh forgets earlier runs", unit, first));
  if (converted && *converted != value && (metric.min || metric.max))
    refuse_metric(formatted("a limited figure is in '{}', and earlier in '{}'; give the limit a 'unit'", unit, first));
  return converted.value_or(value);
}

double MetricReader::metric(const Execution& run) { return in_one_unit(job_.metric, run, "unit"); }

std::optional<std::string> MetricReader::broken_limit(const Execution& run) {
  for (size_t i = 0; i < job_.limits.size(); ++i) {
    const Metric& limit = job_.limits[i];
    const double value = in_one_unit(limit, run, name_of_limit(i));
    if (value <= limit.max.value_or(value) && value >= limit.min.value_or(value)) continue;
    if (limit.measure == Measured::memory && limit.unit == "B")
      return "its peak memory is " + show_bytes(std::llround(value));
    return formatted("the limited metric{} is {:g}{}", job_.limits.size() > 1 ? formatted(" {}", i + 1) : "", value,
                     limit.unit.empty() ? "" : " " + limit.unit);
  }
  return std::nullopt;
}

std::string MetricReader::unit() {
  if (!job_.unit.empty()) return job_.unit;
  const std::string* first = references_.find("unit");
  return first != nullptr && is_known_unit(*first) ? *first : "";
}

void MetricReader::forget_units() {
  references_.forget("unit");
  for (size_t i = 0; i < job_.limits.size(); ++i) references_.forget(name_of_limit(i));
}

}  // namespace rigfit::tune
