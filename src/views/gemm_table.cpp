#include "views/gemm_table.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "model/tuning.hpp"
#include "views/table.hpp"

namespace rigfit {
namespace {

const Value* member(const Value& table, const char* key) { return table.is_object() ? table.find(key) : nullptr; }

std::string text_of(const Value& table, const char* key) {
  const Value* value = member(table, key);
  return value == nullptr ? "" : value->is_text() ? value->text() : json_line(*value);
}

std::optional<double> number_of(const Value& table, const char* key) {
  const Value* value = member(table, key);
  return value != nullptr && value->is_number() ? std::optional(value->number()) : std::nullopt;
}

// "32x4096x4096 fp32", or as much of it as the params have.
std::string problem_of(const Subject& subject) {
  const Value& params = subject.params;
  if (params.find("m") == nullptr) return text_of(params, "dtype");
  return formatted("{}x{}x{} {}", text_of(params, "m"), text_of(params, "n"), text_of(params, "k"),
                   text_of(params, "dtype"));
}

std::string implementation_of(const Subject& subject) { return text_of(subject.params, "implementation"); }

std::string percent(std::optional<double> share) { return share ? formatted("{:.0f}%", 100 * *share) : ""; }

// A lead within the two intervals is no win.
std::string verdict_on(const Measurement& figure, const std::vector<const Measurement*>& figures) {
  const Measurement* rival = nullptr;
  for (const Measurement* other : figures) {
    if (other != &figure && problem_of(other->subject) == problem_of(figure.subject) &&
        (rival == nullptr || other->value > rival->value))
      rival = other;
  }
  if (rival == nullptr || rival->value > figure.value) return "";
  const bool is_clear = figure.low.value_or(figure.value) > rival->high.value_or(rival->value);
  return formatted("{} {:.2f}x", is_clear ? "wins" : "ties", figure.value / rival->value);
}

Strings row_of(const Measurement& figure, const std::vector<const Measurement*>& figures, bool is_first) {
  const auto error = number_of(figure.details, "error");
  const Value* config = member(figure.details, "config");
  return {is_first ? problem_of(figure.subject) : "",
          implementation_of(figure.subject),
          show_quantity(figure.value, figure.unit),
          figure.low && figure.high ? formatted("±{:.1f}%", 50 * (*figure.high - *figure.low) / figure.value) : "",
          percent(number_of(figure.details, "share_of_peak")),
          percent(number_of(figure.details, "share_of_roofline")),
          error ? formatted("{:.1e}", *error) : "",
          verdict_on(figure, figures),
          join(figure.flags, ", "),
          config != nullptr && config->is_object() ? config_text(*config) : ""};
}

// Lists items under their headings, in the order first seen.
class Groups {
 public:
  void add(const std::string& heading, const std::string& item) {
    const auto known = std::find_if(all.begin(), all.end(), [&](const auto& group) { return group.first == heading; });
    Strings& items = known != all.end() ? known->second : all.emplace_back(heading, Strings{}).second;
    if (!item.empty()) add_once(items, item);
  }

  std::vector<std::pair<std::string, Strings>> all;
};

std::string footnote(const std::string& text) { return "  " + printable(text) + "\n"; }

}  // namespace

bool is_gemm_row(const Subject& subject) { return subject.name == "gemm" && !implementation_of(subject).empty(); }

std::string gemm_table(const std::vector<const Measurement*>& figures, const std::vector<const Skip*>& skips) {
  Table table("llrrrrrlll");
  if (!figures.empty())
    table.add({"gemm MxNxK", "by", "rate", "", "peak", "roofline", "error", "", "", "best configuration"});
  Groups libraries;
  std::string previous;
  for (const Measurement* figure : figures) {
    table.add(row_of(*figure, figures, problem_of(figure->subject) != previous));
    previous = problem_of(figure->subject);
    if (const std::string version = text_of(figure->details, "version"); !version.empty())
      libraries.add(implementation_of(figure->subject) + " " + version, text_of(figure->details, "kernels"));
  }
  std::string text = table.text();
  const auto has_rated_peak = [](const Measurement* figure) {
    return member(figure->details, "peak_is_ceiling") != nullptr;
  };
  if (std::any_of(figures.begin(), figures.end(), has_rated_peak))
    text += footnote("the 16-bit peak is the rated ceiling, as the chip's fastest matrix instruction is not measured");
  for (const auto& [library, kernels] : libraries.all)
    text += footnote(kernels.empty() ? library : formatted("{}, kernels: {}", library, join(kernels, ", ")));

  Groups reasons;
  for (const Skip* skip : skips) {
    const std::string name = implementation_of(skip->subject);
    const std::string problem = problem_of(skip->subject);
    const auto with_others = [&](const Skip* other) {
      return other != skip && other->reason == skip->reason && problem_of(other->subject) == problem;
    };
    const auto was_measured = [&](const Measurement* figure) { return problem_of(figure->subject) == problem; };
    const bool is_whole_shape = skip->subject.params.find("m") != nullptr &&
                                std::none_of(figures.begin(), figures.end(), was_measured) &&
                                (name == "rigfit" || std::any_of(skips.begin(), skips.end(), with_others));
    reasons.add(skip->reason, is_whole_shape ? problem : problem.empty() ? name : problem + " by " + name);
  }
  for (const auto& [reason, names] : reasons.all)
    text += footnote(formatted("skipped gemm {}: {}", join(names, ", "), reason));
  return text;
}

}  // namespace rigfit
