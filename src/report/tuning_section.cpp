#include <algorithm>
#include <map>

#include "base/format.hpp"
#include "expr/text_template.hpp"
#include "report/sections.hpp"
#include "views/tuning_views.hpp"

namespace rigfit::report {
namespace {

constexpr size_t max_dots = 300;      // in one chart
constexpr size_t max_failures = 200;  // the record has them all

bool is_better(const Tuning& tuning, double a, double b) { return tuning.goal == Goal::min ? a < b : a > b; }

// Logarithmic where the slow trials would flatten the good ones.
Axis value_axis(const Tuning& tuning) {
  std::vector<double> values;
  for (const Trial& trial : tuning.trials) {
    if (trial.passed()) values.push_back(*trial.value);
  }
  std::sort(values.begin(), values.end());
  return {tuning.goal == Goal::min ? "value, less is better" : "value, more is better", tuning.unit,
          !values.empty() && values.front() > 0 && values.back() > 8 * values.front()};
}

bool is_shown(const Tuning& tuning, size_t position) { return position % (tuning.trials.size() / max_dots + 1) == 0; }

Markup progress_chart(const Tuning& tuning) {
  Trace dots{"trials that passed", 7, Trace::Style::dots};
  Trace best{"the best so far", 0, Trace::Style::line};
  for (size_t i = 0; i < tuning.trials.size(); ++i) {
    const Trial& trial = tuning.trials[i];
    const auto place = static_cast<double>(i + 1);
    if (trial.passed() && is_shown(tuning, i))
      dots.marks.push_back({place, *trial.value, {}, {}, config_text(trial.config)});
    const bool gains = trial.passed() && (best.marks.empty() || is_better(tuning, *trial.value, best.marks.back().y));
    if (!best.marks.empty() && (gains || i + 1 == tuning.trials.size()))
      best.marks.push_back({place, best.marks.back().y});
    if (gains) best.marks.push_back({place, *trial.value});
  }
  return draw({"Best value against trials",
               "Measured during the search; the verdict rests on later runs.",
               Axis{"trial"},
               value_axis(tuning),
               {dots, best}});
}

// The passing trials' positions, for each value of a parameter. Numbers ascend; other values come as first tried.
std::vector<std::pair<Value, std::vector<size_t>>> trials_by_value(const Tuning& tuning, const std::string& parameter) {
  std::vector<std::pair<Value, std::vector<size_t>>> groups;
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < tuning.trials.size(); ++i) {
    const Value* value = tuning.trials[i].passed() ? tuning.trials[i].config.find(parameter) : nullptr;
    if (value == nullptr) continue;
    const auto [place, is_new] = places.try_emplace(plain_text(*value), groups.size());
    if (is_new) groups.push_back({*value, {}});
    groups[place->second].second.push_back(i);
  }
  if (std::all_of(groups.begin(), groups.end(), [](const auto& group) { return group.first.is_number(); }))
    std::sort(groups.begin(), groups.end(),
              [](const auto& a, const auto& b) { return a.first.number() < b.first.number(); });
  return groups;
}

Markup effect_chart(const Tuning& tuning, const std::string& parameter) {
  const auto groups = trials_by_value(tuning, parameter);
  if (groups.size() < 2) return {};
  Axis axis{parameter};
  Trace dots{"trials", 7, Trace::Style::dots};
  Trace best{"the best with each value", 0};
  for (const auto& [value, positions] : groups) {
    std::optional<Mark> leader;
    for (const size_t i : positions) {
      const Trial& trial = tuning.trials[i];
      const Mark mark{static_cast<double>(axis.categories.size()), *trial.value};
      if (is_shown(tuning, i)) dots.marks.push_back(mark);
      if (!leader || is_better(tuning, mark.y, leader->y))
        leader = Mark{mark.x, mark.y, {}, {}, config_text(trial.config)};
    }
    best.marks.push_back(*leader);
    axis.categories.push_back(plain_text(value));
  }
  return draw(
      {"Effect of " + parameter, "Measured. The other parameters vary too.", axis, value_axis(tuning), {dots, best}});
}

Markup failures_of(const Tuning& tuning) {
  Markup rows;
  size_t count = 0;
  for (const Trial& trial : tuning.trials) {
    if (trial.passed() || ++count > max_failures) continue;
    rows += row(
        {config_text(trial.config), badge(name_of(trial.status), true),
         tag(R"(span class="prose")", trial.reason) + (trial.output.empty() ? Markup() : tag("pre", trial.output))});
  }
  return folded(formatted("{} failed{}", count, count > max_failures ? formatted("; the first {}", max_failures) : ""),
                table({"configuration", "status", "reason"}, rows), count <= 10);
}

}  // namespace

Markup tuning_section(const Tuning& tuning) {
  Markup text = tag("p", tag("b", name_of(tuning.verdict)) + ": " + tuning.rationale);
  if (tuning.hardware)
    text +=
        tag(R"(p class="quiet")", "On " + tuning.hardware->name +
                                      (tuning.checks.empty() ? "" : ". Checked: " + join(tuning.checks, "; ")) + ".");
  Markup rows;
  for (const auto& [label, trial] :
       {std::pair{"best", &tuning.best}, {"baseline", &tuning.baseline}, {"challenger", &tuning.challenger}}) {
    if (*trial && (*trial)->value)
      rows +=
          row({label, config_text((*trial)->config), metric_text(*(*trial)->value, tuning.unit), badge("measured")});
  }
  Strings parameters;
  for (const Trial& trial : tuning.trials) {
    for (const Value::Member& member : trial.config.members()) add_once(parameters, member.key);
  }
  Markup charts = progress_chart(tuning);
  for (const std::string& parameter : parameters) charts += effect_chart(tuning, parameter);
  text += table({"", "configuration", "value", ""}, rows) + tag(R"(div class="charts")", charts) + failures_of(tuning);
  if (!tuning.apply.empty()) text += tag("pre", tuning.apply);
  return section(std::string(trim(formatted("Tuning {} {}", tuning.app.empty() ? tuning.job : tuning.app,
                                            config_text(tuning.context)))),
                 text);
}

}  // namespace rigfit::report
