// Reads a job's [metric], [limit] and [gate].

#include <algorithm>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/toml.hpp"
#include "tune/job.hpp"
#include "tune/printed_number.hpp"
#include "tune/printed_unit.hpp"

namespace rigfit::tune {
namespace {

Metric metric_in(const Value& table) {
  Metric metric;
  Fields fields(table);
  fields.optional("measure", metric.measure);
  fields.optional("json", metric.pointer);
  fields.optional("stream", metric.stream);
  fields.optional("unit", metric.unit);
  if (const Value* regex = table.find("regex")) metric.regex.emplace(regex->text(), regex->line());
  if (metric.regex && metric.pointer) throw InputError(table.line(), "give 'regex' or 'json', not both");
  if (metric.measure && (metric.regex || metric.pointer))
    throw InputError(table.line(), "a figure is either measured or read from the output, not both");
  if (metric.pointer && !metric.pointer->empty() && !metric.pointer->starts_with('/')) {
    throw InputError(table.at("json").line(), "a JSON pointer starts with '/', as in /timings/tokens_per_second");
  }
  if (metric.regex || metric.pointer) return metric;
  metric.unit = metric.is_wall_time() ? "s" : metric.is_energy() ? "J" : "B";
  return metric;
}

// A number, or a text with a unit, as in "2GiB". The first such text gives a limit its unit, if it has none.
std::optional<double> bound_in(const Value* given, Metric& limit) {
  if (given == nullptr) return std::nullopt;
  if (!given->is_text()) return given->number();
  try {
    const auto [value, unit] = read_printed_number(given->text());
    if (limit.unit.empty()) limit.unit = unit;
    if (const auto converted = convert_unit(value, unit, limit.unit)) return converted;
  } catch (const Error&) {
    throw InputError(given->line(),
                     formatted("'{}' is not a number with a unit, such as 2GiB or 200ms", given->text()));
  }
  throw InputError(given->line(), formatted("'{}' cannot be given in {}", given->text(), limit.unit));
}

Metric limit_in(const Value& table) {
  refuse_unknown_keys(table, {"measure", "regex", "json", "stream", "unit", "min", "max"});
  Metric limit = metric_in(table);
  if (!limit.regex && !limit.pointer && table.find("unit") != nullptr)
    throw InputError(table.at("unit").line(),
                     "a measured figure has its own unit; a bound may name one, as in max = \"2GiB\"");
  limit.min = bound_in(table.find("min"), limit);
  limit.max = bound_in(table.find("max"), limit);
  if (!limit.min && !limit.max) throw InputError(table.line(), "a limit needs 'min' or 'max'");
  return limit;
}

std::optional<Number> file_type_in(const Value* name) {
  static const std::map<std::string, Number> types = {
      {"f64", Number::fp64}, {"f32", Number::fp32},  {"f16", Number::fp16},  {"bf16", Number::bf16},
      {"fp8", Number::fp8},  {"i64", Number::int64}, {"i32", Number::int32}, {"i16", Number::int16},
      {"i8", Number::int8},  {"u8", Number::uint8}};
  if (name == nullptr) return std::nullopt;
  if (types.contains(name->text())) return types.at(name->text());
  Strings known;
  for (const auto& [word, type] : types) known.push_back(word);
  throw InputError(name->line(), unknown_name("file_type", name->text(), known));
}

std::optional<Tolerance> tolerance_in(const Value* table) {
  if (table == nullptr) return std::nullopt;
  Tolerance tolerance;
  refuse_unknown_keys(*table, {"rtol", "atol"});
  Fields(*table).optional("rtol", tolerance.rtol);
  Fields(*table).optional("atol", tolerance.atol);
  if (!(tolerance.rtol >= 0 && tolerance.atol >= 0)) throw InputError(table->line(), "a tolerance may not be negative");
  return tolerance;
}

// In a regular expression only {name} is a placeholder; \d{3} and \p{L} keep their meaning.
Value with_literal_braces(const Value& source) {
  const std::string& regex = source.text();
  std::string text;
  for (size_t at = 0; at < regex.size(); ++at) {
    const size_t close = regex.find('}', at);
    const bool escaped = at > 0 && (regex[at - 1] == '\\' ||
                                    (at > 1 && regex[at - 2] == '\\' && contains("pPx", regex.substr(at - 1, 1))));
    if (regex[at] == '{' && close != std::string::npos && !escaped &&
        (is_letter(regex[at + 1]) || regex[at + 1] == '_')) {
      text += regex.substr(at, close - at + 1);
      at = close;
    } else {
      text.append(regex[at] == '{' || regex[at] == '}' ? 2 : 1, regex[at]);
    }
  }
  Value result = text;
  result.set_line(source.line());
  return result;
}

void read_gates(const JobReader& reader, const Value& table) {
  refuse_unknown_keys(table, {"stream", "contains", "regex", "proof", "same_output", "numbers", "ignore", "file",
                              "tolerance", "file_type", "cosine", "checker"});
  Gates& gates = reader.job.gates;
  Fields fields(table);
  fields.optional("stream", gates.stream);
  fields.optional("same_output", gates.same_output);
  gates.is_waived = table.find("same_output") != nullptr && !gates.same_output;
  gates.file_type = file_type_in(table.find("file_type"));
  gates.contains = reader.texts(table.find("contains"));
  gates.proofs = reader.texts(table.find("proof"));
  gates.numbers.tolerance = tolerance_in(table.find("numbers"));
  gates.file_numbers.tolerance = tolerance_in(table.find("tolerance"));
  if (const Value* file = table.find("file")) gates.file = reader.text(*file);
  if (const Value* cosine = table.find("cosine")) {
    if (!(cosine->number() > 0 && cosine->number() < 1))
      throw InputError(cosine->line(), "'cosine' is the least that passes, above 0 and below 1, such as 0.999");
    (gates.file ? gates.file_numbers : gates.numbers).min_cosine = cosine->number();
  }
  if (!gates.file && (gates.file_numbers.is_set() || gates.file_type))
    throw InputError(table.line(), "'tolerance' and 'file_type' go with 'file'; for the output, use 'numbers'");
  if (const Value* ignore = table.find("ignore")) gates.ignore.emplace(ignore->text(), ignore->line());
  if (const Value* checker = table.find("checker")) {
    JobReader with_baseline = reader;
    add_once(with_baseline.placeholders, baseline_output_key);
    if (gates.file) add_once(with_baseline.placeholders, baseline_file_key);
    gates.checker = with_baseline.command(*checker);
  }
  const Value* regexes = table.find("regex");
  if (regexes == nullptr) return;
  for (const Value& source : as_list(*regexes)) {
    const Value sample = "x";
    std::string unused;
    gates.regexes.push_back(reader.text(with_literal_braces(source)));
    static_cast<void>(
        Pattern(*gates.regexes.back().fill([&](const std::string&) { return &sample; }, unused), source.line()));
  }
}

}  // namespace

bool Gates::checker_takes(const char* key) const {
  return std::any_of(checker.begin(), checker.end(), [&](const TextTemplate& word) {
    for (size_t i = 1; i < word.parts().size(); i += 2) {
      if (word.parts()[i] == key) return true;
    }
    return false;
  });
}

bool Job::needs_energy() const {
  return metric.is_energy() || std::any_of(limits.begin(), limits.end(), std::mem_fn(&Metric::is_energy));
}

std::vector<const Pattern*> Job::figure_patterns() const {
  std::vector<const Pattern*> patterns;
  if (metric.regex) patterns.push_back(&*metric.regex);
  for (const Metric& limit : limits) {
    if (limit.regex) patterns.push_back(&*limit.regex);
  }
  return patterns;
}

void JobReader::read_checks() {
  if (const Value* table = job.document.find("metric")) {
    refuse_unknown_keys(*table, {"measure", "regex", "json", "stream", "goal", "unit"});
    job.metric = metric_in(*table);
    Fields(*table).optional("goal", job.goal);
  }
  if (job.metric.is_wall_time()) job.metric.unit = "s";
  job.unit = job.metric.unit;
  if (const Value* limits = job.document.find("limit")) {
    for (const Value& table : as_list(*limits)) job.limits.push_back(limit_in(table));
  }
  if (const Value* table = job.document.find("gate")) read_gates(*this, *table);
}

}  // namespace rigfit::tune
