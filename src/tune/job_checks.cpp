// Reads a job's [metric], [limit] and [gate].

#include "base/fields.hpp"
#include "base/toml.hpp"
#include "tune/job.hpp"

namespace rigfit::tune {
namespace {

Metric metric_in(const Value& table) {
  Metric metric;
  Fields fields(table);
  fields.optional("measure", metric.measure);
  fields.optional("json", metric.pointer);
  fields.optional("stream", metric.stream);
  fields.optional("min", metric.min);
  fields.optional("max", metric.max);
  if (const Value* regex = table.find("regex")) metric.regex.emplace(regex->text(), regex->line());
  if (metric.regex && metric.pointer) throw InputError(table.line(), "give 'regex' or 'json', not both");
  if (metric.measure && (metric.regex || metric.pointer))
    throw InputError(table.line(), "a figure is either measured or read from the output, not both");
  if (metric.pointer && !metric.pointer->empty() && !metric.pointer->starts_with('/')) {
    throw InputError(table.at("json").line(), "a JSON pointer starts with '/', as in /timings/tokens_per_second");
  }
  return metric;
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
                              "tolerance", "file_type", "checker"});
  Gates& gates = reader.job.gates;
  Fields fields(table);
  fields.optional("stream", gates.stream);
  fields.optional("same_output", gates.same_output);
  gates.is_waived = table.find("same_output") != nullptr && !gates.same_output;
  fields.optional("file_type", gates.file_type);
  if (!has({"", "f32", "f64"}, gates.file_type))
    throw InputError(table.at("file_type").line(), unknown_name("file_type", gates.file_type, {"f32", "f64"}));
  gates.contains = reader.texts(table.find("contains"));
  gates.proofs = reader.texts(table.find("proof"));
  gates.numbers = tolerance_in(table.find("numbers"));
  gates.file_tolerance = tolerance_in(table.find("tolerance"));
  if (const Value* file = table.find("file")) gates.file = reader.text(*file);
  if (!gates.file && (gates.file_tolerance || !gates.file_type.empty()))
    throw InputError(table.line(), "'tolerance' and 'file_type' go with 'file'; for the output, use 'numbers'");
  if (const Value* ignore = table.find("ignore")) gates.ignore.emplace(ignore->text(), ignore->line());
  if (const Value* checker = table.find("checker")) gates.checker = reader.command(*checker);
  const Value* regexes = table.find("regex");
  for (const Value& source : regexes == nullptr    ? Value::Array{}
                             : regexes->is_array() ? regexes->items()
                                                   : Value::Array{*regexes}) {
    const Value sample = "x";
    std::string unused;
    gates.regexes.push_back(reader.text(with_literal_braces(source)));
    static_cast<void>(
        Pattern(*gates.regexes.back().fill([&](const std::string&) { return &sample; }, unused), source.line()));
  }
}

}  // namespace

void JobReader::read_checks() {
  if (const Value* table = job.document.find("metric")) {
    refuse_unknown_keys(*table, {"measure", "regex", "json", "stream", "goal", "unit"});
    job.metric = metric_in(*table);
    Fields(*table).optional("goal", job.goal);
    Fields(*table).optional("unit", job.unit);
  }
  if (job.metric.is_wall_time()) job.unit = "s";
  if (job.metric.is_energy()) job.unit = "J";
  if (const Value* table = job.document.find("limit")) {
    refuse_unknown_keys(*table, {"measure", "regex", "json", "stream", "min", "max"});
    job.limit = metric_in(*table);
    if (!job.limit->min && !job.limit->max) throw InputError(table->line(), "a limit needs 'min' or 'max'");
  }
  if (const Value* table = job.document.find("gate")) read_gates(*this, *table);
}

}  // namespace rigfit::tune
