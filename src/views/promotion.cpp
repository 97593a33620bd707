#include "views/promotion.hpp"

#include <algorithm>
#include <cmath>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "expr/syntax.hpp"
#include "platform/files.hpp"
#include "views/toml_text.hpp"

namespace rigfit {
namespace {

constexpr double class_gain = 0.05;

std::string literal(const Value& value) {
  const bool simple = value.is_text() && json_line(value).find_first_of("'\\") == std::string::npos;
  return simple ? "'" + value.text() + "'" : json_line(value);
}

Strings with_context(Strings conditions, const Tuning& tuning) {
  for (const auto& [key, value] : tuning.context.members()) conditions.push_back(key + " == " + literal(value));
  return conditions;
}

// The same for every tuning of this job on this device, so that a later one takes the earlier one's place.
std::string entry_name(const Tuning& tuning, const std::string& stem, const std::string& device,
                       const Strings& conditions) {
  return formatted("{}-{}", join(words(expr::spaced_words(tuning.job + " " + stem)), "-"),
                   short_digest((device.empty() ? "" : device + "\n") + join(conditions, "")).substr(12));
}

Strings entry_lines(const std::string& name, const Strings& scope, const Strings& conditions,
                    const std::string& evidence, const Tuning& tuning) {
  Strings lines = {"name = " + toml_value(name)};
  lines.insert(lines.end(), scope.begin(), scope.end());
  if (!conditions.empty()) lines.push_back("when = " + toml_value(join(conditions, " and ")));
  lines.push_back("evidence = " + toml_value(evidence));
  Value values = tuning.best->config;
  std::erase_if(values.members(), [](const Value::Member& member) { return member.value.is_null(); });
  for (const std::string& line : split(toml_lines(values, "set."), '\n')) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

std::string dependency_text(const Dependency& dependency, const std::string& project) {
  if (dependency.is(DependencyKind::package))
    return formatted("{{ package = {}, version = {} }}", toml_value(dependency.name), toml_value(dependency.hash));
  std::string name = dependency.name.empty() ? dependency.path : dependency.name;
  const std::string folder = real_path(parent_of(dependency.path)).value_or("") + "/";
  if (!project.empty() && folder.starts_with(project + "/"))
    name = folder.substr(project.size() + 1) + file_name_of(dependency.path);
  if (dependency.is(DependencyKind::folder))
    return formatted("{{ folder = {}, hash = {} }}", toml_value(name), toml_value(dependency.hash));
  return formatted("{{ file = {}, bytes = {}, hash = {} }}", toml_value(name), dependency.bytes,
                   toml_value(dependency.hash));
}

// The record has whole GiB. Drivers and ECC take a few percent, and models differ by more: 11 and 12 GiB, say.
std::string memory_condition(int64_t gib) {
  const auto size = static_cast<double>(gib);
  const double slack = std::max(0.5, std::floor(size * 0.03));
  return formatted("memory_bytes >= {} * GiB and memory_bytes < {} * GiB", size - slack, size + slack);
}

PromotedEntry recipe_for(const Tuning& tuning, const std::string& project) {
  const Hardware& hardware = *tuning.hardware;
  Strings facts = {"name = " + toml_value(hardware.name)};
  if (!hardware.arch.empty()) facts.push_back("arch = " + toml_value(hardware.arch));
  if (hardware.compute_units) facts.push_back(formatted("compute_units = {}", *hardware.compute_units));
  Strings conditions;
  if (tuning.backend && tuning.backend != Backend::cpu)
    conditions.push_back("backend == " + literal(name_of(*tuning.backend)));
  conditions = with_context(conditions, tuning);
  const auto device = [&] { return "device = { " + join(facts, ", ") + " }"; };
  const std::string released_name = entry_name(tuning, hardware.name, device(), conditions);

  if (hardware.cpu_family) facts.push_back(formatted("cpu_family = {}", *hardware.cpu_family));
  if (hardware.cpu_model) facts.push_back(formatted("cpu_model = {}", *hardware.cpu_model));
  if (hardware.memory_gib > 0) conditions.push_back(memory_condition(*hardware.memory_gib));
  const std::string name = entry_name(tuning, hardware.name, device(), conditions);

  Strings scope = {device()};
  Strings depends;
  for (const Dependency& dependency : tuning.depends) depends.push_back(dependency_text(dependency, project));
  if (!depends.empty()) scope.push_back("depends = [" + join(depends, ", ") + "]");
  const std::string evidence =
      formatted("{}; checked: {}; {}", tuning.rationale, join(tuning.checks, ", "), tuning.stamp.created);
  return {
      "recipe", {name, released_name}, entry_lines(name, scope, conditions, evidence, tuning), tuning.stamp.created};
}

std::string question_of(const Tuning& tuning) { return tuning.job + canonical_json(tuning.context); }

// From `all` the records of the lead's job and context. An architecture counts only if every record of it agrees.
std::optional<PromotedEntry> class_for(const Tuning& lead, const std::vector<const Tuning*>& all) {
  std::map<std::string, double> min_gains;
  for (const Tuning* other : all) {
    if (other->hardware->arch.empty()) continue;
    const bool agrees =
        other->verdict == TuningVerdict::improved && other->gain && other->best->config == lead.best->config;
    const double gain = agrees ? other->gain->value : 0;
    double& least = min_gains.try_emplace(other->hardware->arch, gain).first->second;
    least = std::min(least, gain);
  }
  std::erase_if(min_gains, [](const auto& entry) { return entry.second < class_gain - 1e-9; });
  if (min_gains.size() < 2) return std::nullopt;
  Strings architectures;
  Strings gains;
  for (const auto& [arch, gain] : min_gains) {
    architectures.push_back(literal(arch));
    gains.push_back(formatted("{:.2f}x on {}", 1 + gain, arch));
  }
  const Strings conditions = with_context({"arch in [" + join(architectures, ", ") + "]"}, lead);
  const std::string name = entry_name(lead, "", "", conditions);
  return PromotedEntry{"class", {name}, entry_lines(name, {}, conditions, "it wins by " + join(gains, " and "), lead)};
}

// Empty when it gives a recipe.
std::string why_no_recipe(const Tuning& tuning) {
  if (!tuning.hardware) return "it names no device";
  if (!tuning.best || (tuning.verdict != TuningVerdict::improved && tuning.verdict != TuningVerdict::best_found))
    return "its verdict is " + name_of(tuning.verdict);
  std::string needed = json_line(tuning.best->config) + json_line(tuning.context);
  for (const Dependency& dependency : tuning.depends)
    needed += dependency.name.empty() ? dependency.path : dependency.name;
  for (const char* mask : {"<path>", "<user>", "<host>", "<secret>"}) {
    if (contains(needed, mask)) return "something that its recipe needs was redacted";
  }
  return {};
}

}  // namespace

std::string Promotion::text() const {
  std::string all = header;
  for (const PromotedEntry& entry : entries) all += formatted("\n[[{}]]\n{}\n", entry.level, join(entry.lines, "\n"));
  return all;
}

Promotion promote(const std::vector<std::pair<std::string, Tuning>>& records, const std::string& project) {
  Promotion promotion;
  std::vector<const Tuning*> usable;
  std::vector<const Tuning*> winners;  // of the entries, in their order
  std::map<std::string, size_t> positions;
  Value context = Value::Object{};
  Value defaults = Value::Object{};
  for (const auto& [file, tuning] : records) {
    if (tuning.app != records.front().second.app)
      throw InputError(
          0, formatted("it is for the app '{}', and the first record for '{}'", tuning.app, records.front().second.app),
          file);
    if (tuning.hardware && tuning.best && !tuning.interrupted) usable.push_back(&tuning);
    if (const std::string reason = why_no_recipe(tuning); !reason.empty()) {
      promotion.notes.push_back(formatted("{} gives no recipe: {}", file, reason));
      continue;
    }
    PromotedEntry recipe = recipe_for(tuning, project);
    const auto [known, is_new] = positions.try_emplace(recipe.names.front(), winners.size());
    if (is_new) {
      winners.push_back(&tuning);
      promotion.entries.push_back(std::move(recipe));
    } else if (tuning.stamp.created >= winners[known->second]->stamp.created) {
      promotion.notes.push_back(formatted("{} is for the same device as an earlier record, and takes its place", file));
      winners[known->second] = &tuning;
      promotion.entries[known->second] = std::move(recipe);
    } else {
      promotion.notes.push_back(formatted("{} gives no recipe: a newer record is for the same device", file));
    }
    for (const auto& [key, value] : tuning.context.members()) context.set(key, value);
    if (!tuning.baseline) continue;
    for (const auto& [key, value] : tuning.baseline->config.members()) {
      if (!value.is_null()) defaults.set(key, value);
    }
  }
  std::map<std::string, std::vector<const Tuning*>> by_question;
  for (const Tuning* tuning : usable) by_question[question_of(*tuning)].push_back(tuning);
  for (const Tuning* lead : winners) {
    auto entry = class_for(*lead, by_question[question_of(*lead)]);
    if (entry && positions.try_emplace("class " + entry->names.front()).second)
      promotion.entries.push_back(std::move(*entry));
  }
  promotion.header = formatted("version = 1\napp = {}\n{}{}", toml_value(records.front().second.app),
                               context.members().empty() ? "" : "\n[context]\n" + toml_lines(context, ""),
                               defaults.members().empty() ? "" : "\n[defaults]\n" + toml_lines(defaults, ""));
  return promotion;
}

}  // namespace rigfit
