#include "tune/other_tuners.hpp"

#include <algorithm>
#include <functional>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/statistics.hpp"
#include "tune/lenient_json.hpp"
#include "tune/printed_unit.hpp"

namespace rigfit::tune {
namespace {

constexpr double error_value = 1e20;  // which older releases of Kernel Tuner write for a failure

Trial trial_from(Value config, const Value* time, double seconds_per_unit) {
  // The space holds only plain values.
  for (Value::Member& member : config.members()) {
    if (member.value.is_array() || member.value.is_object()) member.value = json_line(member.value);
  }
  Trial trial;
  trial.config = std::move(config);
  if (time != nullptr && time->is_number() && time->number() > 0 && time->number() < error_value) {
    trial.value = time->number() * seconds_per_unit;
  } else {
    trial.status = TrialStatus::crashed;
  }
  return trial;
}

double seconds_per(const Value& unit) {
  // Kernel Tuner's published spaces have this spelling.
  const std::string word = unit.text() == "miliseconds" ? "ms" : lowercase(unit.text());
  if (const auto seconds = convert_unit(1, word, "s")) return *seconds;
  throw InputError(unit.line(), formatted("'{}' is no unit of time", unit.text()));
}

const Value* measured_time(const Value& result) {
  const Value* measurements = result.find("measurements");
  if (measurements == nullptr) return nullptr;
  for (const Value& measurement : measurements->items()) {
    if (measurement.at("name") == Value("time")) return &measurement;
  }
  return nullptr;
}

Trial t4_trial(const Value& result, const Value* file_unit) {
  Value time;
  const Value* unit = file_unit;
  const Value* times = result.find("times");
  if (const Value* measurement = measured_time(result)) {
    if (const Value* value = measurement->find("value")) time = *value;
    if (const Value* own = measurement->find("unit"); own != nullptr && !own->text().empty()) unit = own;
  } else if (times != nullptr && times->find("runtimes") != nullptr) {
    time = times->at("runtimes");
  }
  if (time.is_array() && !time.items().empty()) time = estimate_median(decoded<std::vector<double>>(time)).median;
  const Value* invalidity = result.find("invalidity");
  const Value* correctness = result.find("correctness");
  const bool failed = (invalidity != nullptr && invalidity->text() != "correct") ||
                      (correctness != nullptr && (*correctness == Value(0) || *correctness == Value(false)));
  return trial_from(result.at("configuration"), failed ? nullptr : &time, unit != nullptr ? seconds_per(*unit) : 1e-3);
}

Trial cached_trial(const Value& entry, const Strings& parameters) {
  Value config = Value::Object{};
  for (const std::string& name : parameters) {
    if (const Value* value = entry.find(name)) config.set(name, *value);
  }
  return trial_from(std::move(config), entry.find("__error__") == nullptr ? entry.find("time") : nullptr, 1e-3);
}

}  // namespace

bool is_of_other_tuner(const Value& document) {
  if (!document.is_object() || document.find("format") != nullptr) return false;
  return document.find("results") != nullptr || document.find("tune_params_keys") != nullptr;
}

Value parse_other_tuners_json(std::string_view text) {
  std::string json = quote_non_finite_numbers(trim(text));
  if (json.ends_with(',')) json.replace(json.size() - 1, 1, "}}");
  return parse_json(json);
}

std::vector<Trial> trials_of_other_tuner(const Value& document) {
  if (!is_of_other_tuner(document))
    throw InputError(1, "it is JSON, but neither T4 results nor a cache of Kernel Tuner's; save the table as CSV");
  std::vector<Trial> trials;
  if (const Value* results = document.find("results")) {
    const Value* metadata = document.find("metadata");
    const Value* unit = metadata != nullptr ? metadata->find("timeunit") : nullptr;
    for (const Value& result : results->items()) trials.push_back(t4_trial(result, unit));
  } else {
    const auto parameters = decoded<Strings>(document.at("tune_params_keys"));
    for (const auto& [key, entry] : document.at("cache").members()) trials.push_back(cached_trial(entry, parameters));
  }
  if (std::none_of(trials.begin(), trials.end(), std::mem_fn(&Trial::passed)))
    throw InputError(0, "none of its results has a time, which is the only objective that is read from other tuners");
  return trials;
}

}  // namespace rigfit::tune
