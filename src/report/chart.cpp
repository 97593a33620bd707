#include "report/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/format.hpp"
#include "base/units.hpp"

namespace rigfit::report {
namespace {

// About a phone's width, so that the text keeps its size there.
constexpr double width = 400;
constexpr double height = 250;
constexpr double left = 46;
constexpr double right = width - 16;
constexpr double top = 24;
constexpr double bottom = height - 38;
constexpr size_t colours = 8;

bool can_show(const Axis& axis, double value) {
  return std::abs(value) < 1e30 && (!axis.is_logarithmic || value > 1e-30);
}

std::string tick_text(const Axis& axis, double value) {
  if (!axis.categories.empty()) return formatted("{:.10}", axis.categories[static_cast<size_t>(value)]);
  if (axis.unit == "B" && value >= 1 && value < 0x1p50) {
    const int power = std::min(4, std::ilogb(value) / 10);
    return formatted("{:.4g}{}", std::ldexp(value, -10 * power), std::array{"", "Ki", "Mi", "Gi", "Ti"}[power]);
  }
  if (axis.unit.empty() && std::abs(value) < 1e5) return formatted("{:g}", value);
  const Strings parts = words(show_quantity(value, ""));
  return formatted("{:g}{}", parse_number(parts[0]).value_or(0),
                   parts.size() > 1 ? (parts[1] == "u" ? "µ" : parts[1]) : "");
}

constexpr double max_ticks = 6;

std::vector<double> multiples_between(double step, double low, double high) {
  std::vector<double> found;
  const double first = std::ceil(low / step);
  for (int i = 0; i < 16 && (first + i) * step <= high; ++i) found.push_back((first + i) * step);
  return found;
}

class Scale {
 public:
  Scale(const Axis& axis, std::vector<double> values, double from, double to, bool is_vertical)
      : axis_(axis), from_(from), to_(to) {
    is_whole_ = std::all_of(values.begin(), values.end(), [](double value) { return value == std::floor(value); });
    for (double& value : values) value = warp(value);
    low_ = *std::min_element(values.begin(), values.end());
    high_ = *std::max_element(values.begin(), values.end());
    if (is_vertical && !axis.is_logarithmic) low_ = std::min(low_, 0.0);
    const double span = high_ - low_ > 1e-6 * std::abs(high_) ? high_ - low_
                        : axis.is_logarithmic || high_ == 0   ? 1
                                                              : std::abs(high_);
    const double margin = axis.categories.empty() ? 0.05 * span : 0.5;
    high_ += margin;
    if (low_ != 0 || !is_vertical || axis.is_logarithmic) low_ -= margin;
    in_octaves_ = axis.unit == "B" || (axis.unit.empty() && high_ - low_ < 12);
  }

  [[nodiscard]] double place(double value) const {
    return from_ + (to_ - from_) * std::clamp((warp(value) - low_) / (high_ - low_), 0.0, 1.0);
  }

  [[nodiscard]] std::vector<double> ticks() const {
    if (!axis_.categories.empty())
      return multiples_between(std::ceil(static_cast<double>(axis_.categories.size()) / max_ticks), low_, high_);
    if (!axis_.is_logarithmic) return even_ticks(low_, high_);
    const std::vector<double> powers = logarithmic_ticks();
    return powers.size() >= 2 ? powers : even_ticks(std::exp2(low_), std::exp2(high_));
  }

 private:
  [[nodiscard]] std::vector<double> even_ticks(double low, double high) const {
    const double decade = std::pow(10, std::floor(std::log10((high - low) / max_ticks)));
    const double needed = (high - low) / max_ticks / decade;
    const double step = decade * (needed > 5 ? 10 : needed > 2 ? 5 : 2);
    return multiples_between(is_whole_ ? std::max(step, 1.0) : step, low, high);
  }

  [[nodiscard]] std::vector<double> logarithmic_ticks() const {
    const double span = high_ - low_;
    const double octaves_in_decade = std::log2(10);
    const double step = in_octaves_ ? std::ceil(span / (max_ticks + 1))
                                    : octaves_in_decade * std::ceil(span / octaves_in_decade / max_ticks);
    std::vector<double> found = multiples_between(step, low_, high_);
    for (double& tick : found) tick = std::exp2(tick);
    if (in_octaves_ || span >= 8) return found;
    for (auto decade = static_cast<int>(std::floor(low_ / octaves_in_decade)); decade * octaves_in_decade < high_;
         ++decade) {
      for (const double value : {2 * std::pow(10, decade), 5 * std::pow(10, decade)}) {
        if (warp(value) >= low_ && warp(value) <= high_) found.push_back(value);
      }
    }
    return found;
  }

  [[nodiscard]] double warp(double value) const {
    return axis_.is_logarithmic ? std::log2(std::max(value, 1e-30)) : value;
  }

  const Axis& axis_;
  double from_;
  double to_;
  double low_ = 0;
  double high_ = 0;
  bool in_octaves_ = false;
  bool is_whole_ = false;
};

Markup text_at(double x, double y, const std::string& style, const std::string& text) {
  return tag(formatted(R"(text x="{:.1f}" y="{:.1f}" class="{}")", x, y, style), text);
}

Markup path(const std::string& style, const std::string& steps) {
  return Markup::trusted(formatted(R"(<path class="{}" d="{}"/>)", style, steps));
}

std::string title_of(const Axis& axis) {
  return axis.unit.empty() ? axis.label : formatted("{} ({})", axis.label, axis.unit);
}

Markup frame(const Chart& chart, const Scale& x, const Scale& y) {
  Markup labels =
      text_at((left + right) / 2, height - 5, "middle", title_of(chart.x)) + text_at(2, 12, "start", title_of(chart.y));
  std::string grid;
  for (const double tick : x.ticks()) {
    grid += formatted("M{:.1f} {}V{}", x.place(tick), top, bottom);
    labels += text_at(x.place(tick), bottom + 15, "middle", tick_text(chart.x, tick));
  }
  for (const double tick : y.ticks()) {
    grid += formatted("M{} {:.1f}H{}", left, y.place(tick), right);
    labels += text_at(left - 5, y.place(tick) + 4, "end", tick_text(chart.y, tick));
  }
  return path("grid", grid) + path("axis", formatted("M{} {}V{}H{}", left, top, bottom, right)) + labels;
}

Markup plot(const Trace& trace, const Scale& x, const Scale& y) {
  std::string line;
  std::string whiskers;
  Markup dots;
  for (const Mark& mark : trace.marks) {
    line += formatted("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', x.place(mark.x), y.place(mark.y));
    if (trace.style < Trace::Style::dots) continue;
    if (mark.low && mark.high)
      whiskers += formatted("M{:.1f} {:.1f}V{:.1f}", x.place(mark.x), y.place(*mark.low), y.place(*mark.high));
    dots += tag(formatted(R"(circle cx="{:.1f}" cy="{:.1f}" r="3")", x.place(mark.x), y.place(mark.y)),
                mark.note.empty() ? Markup() : tag("title", mark.note));
  }
  if (trace.style == Trace::Style::dots) line.clear();
  return tag(formatted(R"(g class="{}")", colour_class(trace.colour)),
             path(trace.style == Trace::Style::dashes ? "line dashes" : "line", line + whiskers) + dots);
}

Markup legend_entry(const Trace& trace) {
  constexpr std::array symbols = {"━", "┅", "●", "━●"};
  return tag("li", tag(formatted(R"(span class="{}")", colour_class(trace.colour)),
                       symbols[static_cast<size_t>(trace.style)]) +
                       " " + trace.label);
}

}  // namespace

std::string colour_class(size_t colour) { return formatted("c{}", colour % colours); }

Markup swatch(size_t colour) { return tag(formatted(R"(span class="{}")", colour_class(colour)), "●") + " "; }

Markup draw(Chart chart) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (Trace& trace : chart.traces) {
    std::erase_if(trace.marks,
                  [&](const Mark& mark) { return !can_show(chart.x, mark.x) || !can_show(chart.y, mark.y); });
    std::stable_sort(trace.marks.begin(), trace.marks.end(), [](const Mark& a, const Mark& b) { return a.x < b.x; });
    for (const Mark& mark : trace.marks) {
      xs.push_back(mark.x);
      ys.push_back(mark.y);
    }
  }
  if (xs.empty()) return {};
  const Scale x(chart.x, xs, left, right, false);
  const Scale y(chart.y, ys, bottom, top, true);
  Markup svg = tag("title", chart.title) + frame(chart, x, y);
  for (size_t i = 0; i < chart.rules.size(); ++i) {
    const Rule& rule = chart.rules[i];
    svg += tag(formatted(R"(g class="{}")", colour_class(rule.colour)),
               path("line rule", formatted("M{:.1f} {}V{}", x.place(rule.x), top, bottom)) +
                   text_at(x.place(rule.x) - 3, top + 11 + 12 * static_cast<double>(i % 6), "end own", rule.label));
  }
  Markup legend;
  for (const Trace& trace : chart.traces) {
    if (trace.marks.empty()) continue;
    svg += plot(trace, x, y);
    if (!trace.label.empty()) legend += legend_entry(trace);
  }
  return tag("figure", tag("h3", chart.title) +
                           tag(formatted(R"(svg viewBox="0 0 {} {}" role="img")", width, height), svg) +
                           tag(R"(ul class="legend")", legend) + tag("figcaption", chart.caption)) +
         "\n";
}

}  // namespace rigfit::report
