#include "tune/contexts.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/json.hpp"

namespace rigfit::tune {
namespace {

constexpr double other_mode_distance = 1000;  // beyond any difference in size

double distance_between(const Value& a, const Value& b) {
  double sum = 0;
  for (const auto& [key, value] : a.members())
    sum +=
        std::min(other_mode_distance, b.find(key) != nullptr ? octaves_between(value, b.at(key)) : other_mode_distance);
  return sum;
}

// Modes first, then sizes upward.
auto sort_key(const Value& context) {
  std::pair<std::map<std::string, std::string>, std::map<std::string, double>> key;
  for (const auto& [name, value] : context.members()) {
    if (value.is_number()) {
      key.second[name] = value.number();
    } else {
      key.first[name] = json_line(value);
    }
  }
  return key;
}

}  // namespace

std::vector<Value> take_contexts(Value& document) {
  const Value* list = document.find("contexts");
  if (list == nullptr) return {};
  std::vector<Value> contexts = list->items();
  if (contexts.empty()) throw InputError(list->line(), "'contexts' is empty");
  for (const Value& context : contexts) static_cast<void>(context.members());
  std::stable_sort(contexts.begin(), contexts.end(),
                   [](const Value& a, const Value& b) { return sort_key(a) < sort_key(b); });
  if (const auto twin = std::adjacent_find(contexts.begin(), contexts.end()); twin != contexts.end())
    throw InputError(std::next(twin)->line(), "this context is listed twice");
  std::erase_if(document.members(), [](const Value::Member& member) { return member.key == "contexts"; });
  return contexts;
}

const Tuning* nearest_tuning(std::span<const Tuning> done, const Value& context) {
  const Tuning* nearest = nullptr;
  for (const Tuning& tuning : done) {
    if (tuning.best && (nearest == nullptr ||
                        distance_between(tuning.context, context) <= distance_between(nearest->context, context)))
      nearest = &tuning;
  }
  return nearest;
}

std::vector<Crossover> crossovers_of(const std::vector<Tuning>& tunings, double margin) {
  std::vector<Crossover> crossovers;
  for (size_t i = 1; i < tunings.size(); ++i) {
    const Tuning& to = tunings[i];
    const Tuning* from = nearest_tuning(std::span(tunings).first(i), to.context);
    if (from == nullptr || !to.best || from->best->config == to.best->config) continue;
    const auto figure_here = [&](const Value& config) -> std::optional<double> {
      const auto trial =
          std::find_if(to.trials.begin(), to.trials.end(), [&](const Trial& tried) { return tried.config == config; });
      return trial != to.trials.end() && trial->passed() && trial->value > 0 ? trial->value : std::nullopt;
    };
    Crossover crossover{from->context, to.context, from->best->config, to.best->config};
    if (const auto old = figure_here(from->best->config), best = figure_here(to.best->config); old && best)
      crossover.gain = (to.goal == Goal::min ? *old / *best : *best / *old) - 1;
    if (!crossover.gain || *crossover.gain > margin) crossovers.push_back(std::move(crossover));
  }
  return crossovers;
}

}  // namespace rigfit::tune
