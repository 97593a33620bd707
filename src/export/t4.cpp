#include <set>

#include "base/format.hpp"
#include "base/json.hpp"
#include "export/formats.hpp"
#include "tune/printed_unit.hpp"

namespace rigfit {
namespace {

struct Invalidity {
  const char* word;
  const char* stand_in;  // for the figure, as Kernel Tuner writes it: its readers expect one in every result
};

Invalidity invalidity_of(TrialStatus status) {
  switch (status) {
    case TrialStatus::wrong: return {"correctness", "RuntimeFailedConfig"};
    case TrialStatus::crashed: return {"runtime", "RuntimeFailedConfig"};
    case TrialStatus::timeout: return {"timeout", "RuntimeFailedConfig"};
    case TrialStatus::compile_error: return {"compile", "CompilationFailedConfig"};
    case TrialStatus::over_limit: return {"constraints", "InvalidConfig"};
    default: return {"correct", "InvalidConfig"};
  }
}

bool is_timed(const Tuning& tuning) { return tune::convert_unit(1, tuning.unit, "ms").has_value(); }
const char* objective_of(const Tuning& tuning) { return is_timed(tuning) ? "time" : "metric"; }

Value figure_of(const Trial& trial, const Tuning& tuning) {
  if (!trial.passed()) return invalidity_of(trial.status).stand_in;
  return tune::convert_unit(*trial.value, tuning.unit, "ms").value_or(*trial.value);
}

Value result_of(const Trial& trial, const Tuning& tuning) {
  const bool is_time = is_timed(tuning);
  const char* objective = objective_of(tuning);
  const Value figure = figure_of(trial, tuning);
  Value measurement;
  measurement.set("name", objective);
  measurement.set("value", figure);
  measurement.set("unit", is_time ? "ms" : tuning.unit);
  Value times;
  times.set("runtimes", Value::Array(trial.passed() && is_time ? 1 : 0, figure));

  Value result;
  result.set("timestamp", tuning.stamp.created);
  result.set("configuration", trial.config);
  result.set("times", times);
  result.set("invalidity", invalidity_of(trial.status).word);
  result.set("correctness", trial.passed() ? 1 : 0);
  result.set("measurements", Value::Array(1, measurement));
  result.set("objectives", Value::Array(1, objective));
  return result;
}

// What Python's str() gives, by which Kernel Tuner looks a configuration up.
std::string python_text(const Value& value) {
  if (value.is_null()) return "None";
  if (value.is_bool()) return value.flag() ? "True" : "False";
  if (value.is_text()) return value.text();
  std::string written = json_line(value);
  if (written.find_first_of(".e") == std::string::npos) return written;
  const std::string shortest = formatted("{}", value.number());
  return shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest;
}

Value value_in(const Trial& trial, const std::string& parameter) {
  const Value* value = trial.config.find(parameter);
  return value != nullptr ? *value : Value();
}

Value::Array values_tried(const Tuning& tuning, const std::string& parameter) {
  Value::Array values;
  std::set<std::string> seen;
  for (const Trial& trial : tuning.trials) {
    Value value = value_in(trial, parameter);
    if (seen.insert(json_line(value)).second) values.push_back(std::move(value));
  }
  return values;
}

// Kernel Tuner writes T4, but loads only its caches. T4 allows other keys, so one file can be both.
void add_cache(Value& document, const Tuning& tuning) {
  Strings parameters;
  for (const Trial& trial : tuning.trials) {
    for (const Value::Member& member : trial.config.members()) add_once(parameters, member.key);
  }
  // An entry holds the parameters and the figure side by side.
  if (has(parameters, objective_of(tuning))) return;

  Value::Object values;
  for (const std::string& parameter : parameters) values.push_back({parameter, values_tried(tuning, parameter)});
  Value::Object entries;
  for (const Trial& trial : tuning.trials) {
    Strings key;
    Value::Object entry;
    for (const std::string& parameter : parameters) {
      entry.push_back({parameter, value_in(trial, parameter)});
      key.push_back(python_text(entry.back().value));
    }
    entry.push_back({objective_of(tuning), figure_of(trial, tuning)});
    entries.push_back({join(key, ","), std::move(entry)});
  }
  document.set("device_name", tuning.hardware ? tuning.hardware->name : "");
  document.set("kernel_name", tuning.job);
  document.set("problem_size", Value::Array{});  // it must be there, but a record has none
  document.set("tune_params_keys", Value::Array(parameters.begin(), parameters.end()));
  document.set("tune_params", std::move(values));
  document.set("objective", objective_of(tuning));
  document.set("cache", std::move(entries));  // last, as Kernel Tuner tells a whole file by its closing braces
}

}  // namespace

Value as_t4(const Tuning& tuning) {
  Value::Array results;
  for (const Trial& trial : tuning.trials) results.push_back(result_of(trial, tuning));
  Value document;
  document.set("schema_version", "1.0.0");
  document.set("metadata", Value::Object{{"timeunit", "milliseconds"}});
  document.set("results", std::move(results));
  add_cache(document, tuning);
  return document;
}

}  // namespace rigfit
