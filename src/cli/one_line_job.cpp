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
  if (text.empty()) return values;
  for (const std::string& word : split(text, ',')) values.push_back(word_value(std::string(trim(word))));
  return values;
}

Strings words_given(const Option& option) {
  if (const auto* many = std::get_if<Strings*>(&option.target)) return **many;
  if (const auto* is_on = std::get_if<bool*>(&option.target)) return Strings(**is_on ? 1 : 0);
  const auto& one = *std::get<std::optional<std::string>*>(option.target);
  return one ? Strings{*one} : Strings{};
}

}  // namespace

Options options_of(OneLineJob& flags) {
  return {
      {"", "-p", &flags.parameters, "KEY=A,B", "One-line form: a parameter and its values, or a range such as 1..16"},
      {"", "--baseline", &flags.baseline, "KEY=VALUE", "One-line form: what is used today"},
      {"", "--contains", &flags.contains, "TEXT", "One-line form: the output must hold this"},
      {"", "--no-gate", &flags.no_gate, "", "One-line form: let a timed command print other output than its baseline"},
      {"", "--secret", &flags.secrets, "NAME",
       "One-line form: keep this variable's or flag's value out of records too"},
      {"", "--metric", &flags.metric, "REGEX", "One-line form: read the metric from the output, not the clock"},
      {"", "--energy", &flags.energy, "", "One-line form: the metric is the joules that the device uses"},
      {"", "--max-energy", &flags.max_energy, "JOULES", "One-line form: a trial that uses more cannot win"},
      {"", "--max-memory", &flags.max_memory, "SIZE",
       "One-line form: a trial whose peak memory is more, such as 2GiB, cannot win"},
      {"", "--warmup", &flags.warmup, "N", "One-line form: untimed runs of each configuration"},
      {"", "--goal", &flags.goal, "min|max", "One-line form: which way is better"},
      {"", "--timeout", &flags.timeout, "TIME", "One-line form: for each trial (default 60s)"},
      {"", "--app", &flags.app, "NAME", "One-line form: store the result under this name (default: the program's)"},
      {"", operations::trailing_command, &flags.command, "",
       "One-line form: the program and its arguments, in which {key} is replaced"}};
}

std::optional<std::string> first_flag_given(OneLineJob& flags) {
  for (const Option& option : options_of(flags)) {
    if (!words_given(option).empty()) return std::string(option.flag);
  }
  return std::nullopt;
}

Value document_of(OneLineJob& flags) {
  const Strings& command = flags.command;
  if (flags.parameters.empty() || command.empty())
    throw InputError(0, "give a job file, --replay TABLE, or -p KEY=A,B -- COMMAND; see 'rigfit tune --help'");
  for (const Option& option : options_of(flags)) {
    for (const std::string& word : words_given(option)) {
      if (!is_valid_utf8(word)) {
        throw InputError(0, formatted("'{}' is not valid UTF-8, the only encoding that jobs and records hold; for a "
                                      "file, give a link with another name",
                                      word));
      }
    }
  }
  Value job = Value::Object{{"app", flags.app.value_or(file_name_of(command.front()))}, {"name", one_line_job_name}};
  const auto add = [&](const char* section, const std::string& key, Value value) {
    Value table = job.find(section) != nullptr ? job.at(section) : Value();
    if (table.find(key) != nullptr) throw InputError(0, formatted("'{}' is given twice", key));
    table.set(key, std::move(value));
    job.set(section, table);
  };
  for (const std::string& pair : flags.parameters)
    add("space", key_and_value(pair, "-p").first, parameter_from(key_and_value(pair, "-p").second));
  for (const std::string& pair : flags.baseline)
    add("baseline", key_and_value(pair, "--baseline").first, word_value(key_and_value(pair, "--baseline").second));
  add("command", "run", encode(command));
  if (flags.timeout) add("command", "timeout", *flags.timeout);
  if (flags.metric) add("metric", "regex", *flags.metric);
  if (flags.energy) add("metric", "measure", "energy");
  if (const auto& most = flags.max_energy) {
    const double joules = parse_number(*most).value_or(0);
    if (!(joules > 0 && std::isfinite(joules))) throw InputError(0, "--max-energy takes a number of joules above zero");
    add("limit", "measure", "energy");
    add("limit", "max", joules);
  }
  if (flags.max_memory) {
    Value::Array limits(1, Value::Object{{"measure", "memory"}, {"max", word_value(*flags.max_memory)}});
    if (const Value* energy = job.find("limit")) limits.push_back(*energy);
    job.set("limit", limits);
  }
  if (flags.warmup) add("command", "warmup", word_value(*flags.warmup));
  if (flags.goal) add("metric", "goal", *flags.goal);
  if (!flags.contains.empty()) add("gate", "contains", encode(flags.contains));
  if (flags.no_gate) add("gate", "same_output", false);
  if (!flags.secrets.empty()) job.set("secrets", encode(flags.secrets));
  return job;
}

}  // namespace rigfit::cli
