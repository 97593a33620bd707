#include "export/formats.hpp"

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

Value result_of(const Trial& trial, const Tuning& tuning) {
  const bool is_time = tuning.unit == "s";
  const char* objective = is_time ? "time" : "metric";
  const Invalidity invalidity = invalidity_of(trial.status);
  const Value figure = trial.passed() ? Value(*trial.value * (is_time ? 1e3 : 1)) : Value(invalidity.stand_in);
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
  result.set("invalidity", invalidity.word);
  result.set("correctness", trial.passed() ? 1 : 0);
  result.set("measurements", Value::Array(1, measurement));
  result.set("objectives", Value::Array(1, objective));
  return result;
}

}  // namespace

Value as_t4(const Tuning& tuning) {
  Value::Array results;
  for (const Trial& trial : tuning.trials) results.push_back(result_of(trial, tuning));
  Value document;
  document.set("schema_version", "1.0.0");
  document.set("metadata", Value::Object{{"timeunit", "milliseconds"}});
  document.set("results", std::move(results));
  return document;
}

}  // namespace rigfit
