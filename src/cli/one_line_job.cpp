#include "cli/one_line_job.hpp"

#include <cmath>

#include "base/encoding.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "platform/files.hpp"
#include "resolve/resolver.hpp"

namespace rigfit::cli {
namespace {

Value word_value(const std::string& word) {
  const Value value = as_spelt(word);
  return value.is_array() ? word : value;
}

Value parameter_from(const std::string& text) {
  const size_t dots = text.find("..");
  const auto from = parse_integer(text.substr(0, dots));
  const auto to = dots != std::string::npos ? parse_integer(text.substr(dots + 2)) : std::nullopt;
  if (from && to) return Value::Object{{"from", *from}, {"to", *to}};
  Value::Array values;
  for (const std::string& word : text.empty() ? Strings{} : split(text, ','))
    values.push_back(word_value(std::string(trim(word))));
  return values;
}

}  // namespace

const Strings& one_line_flags() {
  static const Strings all = {"-p",        "--baseline", "--app",        "--contains", "--metric", "--goal",
                              "--timeout", "--energy",   "--max-energy", "--no-gate",  "--secret", trailing_command};
  return all;
}

Value one_line_job(const Arguments& arguments) {
  const Strings& command = arguments.all(trailing_command);
  if (!arguments.has("-p") || command.empty())
    throw InputError(0, "give a job file, --replay TABLE, or -p KEY=A,B -- COMMAND; see 'rigfit tune --help'");
  for (const std::string& flag : one_line_flags()) {
    for (const std::string& word : arguments.all(flag)) {
      if (!is_valid_utf8(word)) {
        throw InputError(0, formatted("'{}' is not valid UTF-8, the only encoding that jobs and records hold; for a "
                                      "file, give a link with another name",
                                      word));
      }
    }
  }
  Value job = Value::Object{{"app", arguments.one("--app").value_or(file_name_of(command.front()))},
                            {"name", one_line_job_name}};
  const auto add = [&](const char* section, const std::string& key, Value value) {
    Value table = job.find(section) != nullptr ? job.at(section) : Value();
    if (table.find(key) != nullptr) throw InputError(0, formatted("'{}' is given twice", key));
    table.set(key, std::move(value));
    job.set(section, table);
  };
  for (const std::string& pair : arguments.all("-p"))
    add("space", key_and_value(pair, "-p").first, parameter_from(key_and_value(pair, "-p").second));
  for (const std::string& pair : arguments.all("--baseline"))
    add("baseline", key_and_value(pair, "--baseline").first, word_value(key_and_value(pair, "--baseline").second));
  add("command", "run", encode(command));
  if (arguments.has("--timeout")) add("command", "timeout", *arguments.one("--timeout"));
  if (arguments.has("--metric")) add("metric", "regex", *arguments.one("--metric"));
  if (arguments.has("--energy")) add("metric", "measure", "energy");
  if (const auto most = arguments.one("--max-energy")) {
    const double joules = parse_number(*most).value_or(0);
    if (!(joules > 0 && std::isfinite(joules))) throw InputError(0, "--max-energy takes a number of joules above zero");
    add("limit", "measure", "energy");
    add("limit", "max", joules);
  }
  if (arguments.has("--goal")) add("metric", "goal", *arguments.one("--goal"));
  if (arguments.has("--contains")) add("gate", "contains", encode(arguments.all("--contains")));
  if (arguments.has("--no-gate")) add("gate", "same_output", false);
  if (arguments.has("--secret")) job.set("secrets", encode(arguments.all("--secret")));
  return job;
}

}  // namespace rigfit::cli
