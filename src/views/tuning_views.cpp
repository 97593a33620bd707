#include "views/tuning_views.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/units.hpp"
#include "views/table.hpp"

namespace rigfit {
namespace {

// Failures with one reason are shown once.
std::string failures(const Tuning& tuning) {
  constexpr size_t max_shown = 6;
  std::vector<std::pair<const Trial*, int>> kinds;
  for (const Trial& trial : tuning.trials) {
    const auto alike =
        std::find_if(kinds.begin(), kinds.end(), [&](const auto& kind) { return kind.first->reason == trial.reason; });
    if (alike != kinds.end()) ++alike->second;
    if (alike == kinds.end() && !trial.passed()) kinds.emplace_back(&trial, 1);
  }
  std::string text;
  for (size_t i = 0; i < std::min(kinds.size(), max_shown); ++i) {
    const Trial& trial = *kinds[i].first;
    text += printable(formatted("  {}{}: {}, {}", config_text(trial.config),
                                kinds[i].second > 1 ? formatted(" and {} more", kinds[i].second - 1) : "",
                                name_of(trial.status), trial.reason)) +
            "\n";
    const Strings lines = split(trial.output, '\n');
    // A compiler's first words matter most, and a program's last.
    const bool from_start = trial.status == TrialStatus::compile_error;
    const size_t shown = trial.output.empty() ? 0 : std::min<size_t>(lines.size(), from_start ? 6 : 3);
    for (size_t line = 0; line < shown; ++line)
      text += "    | " + printable(lines[line + (from_start ? 0 : lines.size() - shown)]) + "\n";
  }
  if (kinds.size() > max_shown) text += formatted("  and {} other reasons; see the record\n", kinds.size() - max_shown);
  return text.empty() ? "" : "\nFailed\n" + text;
}

}  // namespace

std::string metric_text(double value, const std::string& unit) {
  return unit == "s" || unit == "J" ? show_quantity(value, unit)
                                    : std::string(trim(formatted("{:.5g} {}", value, unit)));
}

std::string tuning_summary(const Tuning& tuning) {
  Table contenders("llr");
  for (const auto& [label, trial] :
       {std::pair{"best", &tuning.best}, {"baseline", &tuning.baseline}, {"challenger", &tuning.challenger}}) {
    if (*trial)
      contenders.add(
          {label, config_text((*trial)->config), (*trial)->value ? metric_text(*(*trial)->value, tuning.unit) : "-"});
  }
  const auto passed =
      std::count_if(tuning.trials.begin(), tuning.trials.end(), [](const Trial& trial) { return trial.passed(); });
  std::string text =
      printable(formatted("{}: {}", name_of(tuning.verdict), tuning.rationale)) + "\n" + contenders.text();
  text += formatted("\n{} of {} configurations passed{}.\n", passed, tuning.trials.size(),
                    tuning.exhaustive == true ? "; that is the whole space" : "");
  const std::string checks = printable(join(tuning.checks, "; "));
  if (tuning.lacks_gate()) {
    text += formatted("There is no gate: only {} was checked, so the winner's output may be wrong.\n", checks);
  } else if (!checks.empty()) {
    text += "Checked: " + checks + ".\n";
  }
  text += failures(tuning);
  if (tuning.apply.empty()) return text;
  text += "\nApply it with\n  ";
  for (const std::string& line : split(tuning.apply, '\n'))
    text += printable(line) + "\n";  // an argument may have several
  return text;
}

std::string table_summary(const TuningTable& table) {
  std::string text;
  Table winners("llrl");
  for (const Tuning& tuning : table.contexts) {
    text += "== " + printable(config_text(tuning.context)) + "\n" + tuning_summary(tuning) + "\n";
    winners.add({config_text(tuning.context), tuning.best ? config_text(tuning.best->config) : "-",
                 tuning.best && tuning.best->value ? metric_text(*tuning.best->value, tuning.unit) : "-",
                 name_of(tuning.verdict)});
  }
  text += "Winners\n" + winners.text() +
          (table.crossovers.empty() ? "\nNo crossover beyond the margin was found.\n" : "\nCrossovers\n");
  for (const Crossover& crossover : table.crossovers) {
    text += printable(formatted(
                "  between {} and {}: {} gives way to {}{}", config_text(crossover.from), config_text(crossover.to),
                config_text(crossover.from_config), config_text(crossover.to_config),
                crossover.gain ? formatted(", which gains {:.1f}% there", 100 * *crossover.gain) : "")) +
            "\n";
  }
  return text;
}

}  // namespace rigfit
