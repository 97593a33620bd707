#include "resolve/layers.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "resolve/resolver.hpp"
#include "resolve/settings_file.hpp"

namespace rigfit {
namespace {

// A key that only tuned results declare has their type. The one-line form declares none, and results may disagree.
size_t context_position_for(Policy& policy, const TunedResult& result, const Value::Member& given) {
  const Value example = result.job == one_line_job_name ? Value() : given.value;
  const auto position = policy.context_position(given.key);
  if (!position) {
    policy.context.push_back({given.key, {}, example});
    return policy.context.size() - 1;
  }
  ContextKey& key = policy.context[*position];
  if (key.fallback.is_null() && key.example.type_name() != example.type_name()) key.example = Value();
  return *position;
}

Entry entry_of(const TunedResult& result, const std::string& path, Policy& policy) {
  Entry entry{.level = Level::tuned,
              .name = result.job,
              .place = Place{path},
              .evidence = result.evidence,
              .reach = result.reach};
  entry.secret_variables = result.secret_variables;
  PlainValues values = flatten(result.values, path);
  // Python's None may win. TOML has no such value, so the key is left to the levels below.
  std::erase_if(values, [](const auto& value) { return value.second.value.is_null(); });
  add_values(entry, values, policy.keys);
  for (const Value::Member& given : result.context.members()) {
    if (!given.value.is_null()) entry.context.emplace_back(context_position_for(policy, result, given), given.value);
  }
  for (const auto& [name, text] : result.env) {
    if (!is_variable_name(name)) throw entry.place.error(formatted("'{}' is no variable's name", name));
    entry.env.emplace_back(name, TextTemplate(text, policy.keys.names(), entry.place));
  }
  return entry;
}

}  // namespace

void add_tuned_results(Policy& policy, const std::vector<TunedResult>& results, const TunedStore& store,
                       Freshness& freshness, const Host& host, const Facts& facts, Strings& warnings) {
  std::vector<JudgedResult> chosen = freshness.judge(results, host, facts);
  std::stable_sort(chosen.begin(), chosen.end(), [](const JudgedResult& a, const JudgedResult& b) {
    return a.result->context.members().size() > b.result->context.members().size();
  });
  std::vector<Entry> entries;
  for (const JudgedResult& judged : chosen) {
    try {
      Entry& entry = entries.emplace_back(entry_of(*judged.result, store.path_of(*judged.result), policy));
      entry.for_other_hardware = facts.backend ? judged.for_other_hardware : "no back end reaches this device";
      entry.stale = join(judged.changes, "; ");
    } catch (const InputError& error) {
      warnings.push_back(formatted("{}; this tuned result is ignored", error.what()));
    }
  }
  policy.add(std::move(entries));
}

void mark_stale_recipes(Policy& policy, Freshness& freshness, const Facts& facts) {
  const auto is_met = [&](const Demand& demand) { return demand.is_met_by(facts.at(demand.fact)); };
  for (Entry& entry : policy.entries) {
    if (!entry.depends.empty() && std::all_of(entry.device.begin(), entry.device.end(), is_met))
      entry.stale = join(freshness.changes_of_recipe(entry.depends), "; ");
  }
}

void add_set_values(Policy& policy, const Strings& pairs) {
  PlainValues values;
  for (const std::string& pair : pairs) {
    const auto [key, text] = key_and_value(pair, "an override");
    const auto position = policy.keys.find(key);
    if (!position) throw InputError(0, "cannot override: " + unknown_name("key", key, policy.keys.names()));
    try {
      const Value* example = policy.example_of(*position);
      values[key].value = typed_like(text, example != nullptr ? *example : Value());
    } catch (const InputError& error) {
      throw InputError(0, formatted("cannot override {}: {}", key, error.cause()));
    }
  }
  Entry entry{.level = Level::override, .name = "--set"};  // the name is part of the released answer
  add_values(entry, values, policy.keys);
  policy.entries.insert(policy.entries.begin(), std::move(entry));
}

void add_override_file(Policy& policy, bool strict, Strings& warnings) {
  std::string variable = uppercase(policy.app) + "_GPU_PROFILE";
  std::replace_if(
      variable.begin(), variable.end(), [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  const std::string path = environment_variable(variable).value_or("");
  if (path.empty()) return;
  if (!strict && is_absent(path)) {
    warnings.push_back(formatted("{}: there is no such file (named by {}); it is passed over", path, variable));
    return;
  }
  Entry entry{.level = Level::override, .name = variable, .place = Place{path}};
  try {
    ValueFiles files(read_file);
    const PlainValues& values = files.load(path);
    for (const auto& [key, plain] : values) {
      const auto position = policy.keys.find(key);
      const Value* example = position ? policy.example_of(*position) : nullptr;
      if (!position) warnings.emplace_back(plain.place.error(unknown_name("key", key, policy.keys.names())).what());
      if (example != nullptr && !has_type_of(plain.value, *example)) {
        throw plain.place.error(
            formatted("{} is {}, but its default is {}", key, plain.value.type_name(), example->type_name()));
      }
    }
    add_values(entry, values, policy.keys);
  } catch (const InputError& error) {
    throw InputError(0, formatted("{} (named by {})", error.what(), variable));
  }
  policy.add({std::move(entry)});
}

}  // namespace rigfit
