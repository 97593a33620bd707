#include <algorithm>
#include <functional>

#include "base/format.hpp"
#include "base/units.hpp"
#include "report/sections.hpp"
#include "views/profile_summary.hpp"

namespace rigfit::report {
namespace {

using Style = Trace::Style;
using Place = std::function<std::optional<double>(const Measurement&)>;  // empty leaves the figure out

// A trace for each series. The legend names the series only where there are several.
void add_traces(Chart& chart, const std::vector<Series>& all, std::string_view pattern, const Place& place,
                const std::string& label = "", Style style = Style::line_and_dots) {
  for (size_t colour = 0; colour < all.size(); ++colour) {
    Trace trace{all.size() == 1 ? label : all[colour].label + (label.empty() ? "" : ": " + label), colour, style};
    for (const Measurement* figure : all[colour].named(pattern)) {
      if (const auto x = place(*figure)) trace.marks.push_back(mark_of(*figure, *x));
    }
    chart.traces.push_back(std::move(trace));
  }
}

Place by_param(const char* key) {
  return [key](const Measurement& figure) { return number_in(figure.subject.params, key); };
}

bool has_param(const Measurement& figure, const char* key, const Value& value) {
  return figure.subject.params.find(key) != nullptr && figure.subject.params.at(key) == value;
}

Markup sweep_chart(Chart chart, const std::vector<Series>& all, std::string_view pattern, const Place& place) {
  add_traces(chart, all, pattern, place);
  return draw(std::move(chart));
}

std::optional<double> intensity_of(const Measurement& figure) {
  const auto side = [&](const char* key) { return number_in(figure.subject.params, key).value_or(0); };
  const double input_bytes = has_param(figure, "dtype", "fp32") ? 4 : 2;
  const double bytes = input_bytes * side("k") * (side("m") + side("n")) + 4 * side("m") * side("n");
  return bytes > 0 ? std::optional(2 * side("m") * side("n") * side("k") / bytes) : std::nullopt;
}

double best_of(const Series& series, std::string_view pattern) {
  double best = 0;
  for (const Measurement* figure : series.named(pattern)) {
    if (!has_param(*figure, "sparse", true) && !has_param(*figure, "accumulate", "fp16"))
      best = std::max(best, figure->value);
  }
  return best;
}

Markup latency_ladder(const std::vector<Series>& all) {
  Chart chart{"Latency ladder", "Measured by pointer chase. The marked cache sizes are read from this curve.",
              Axis{"footprint", "B", true}, Axis{"latency", "s", true}};
  for (size_t colour = 0; colour < all.size(); ++colour) {
    Trace& trace = chart.traces.emplace_back(Trace{all.size() > 1 ? all[colour].label : "", colour, Style::line});
    for (const Measurement* figure : all[colour].named("latency.memory")) {
      const Value* curve = figure->details.is_object() ? figure->details.find("curve") : nullptr;
      if (curve == nullptr || !curve->is_array()) continue;
      for (const Value& point : curve->items()) {
        if (point.is_array() && point.items().size() == 2)
          trace.marks.push_back({point.items()[0].number(), point.items()[1].number()});
      }
    }
    for (const Measurement* size : all[colour].named("cache.l?.size"))
      chart.rules.push_back(
          {size->value, uppercase(size->subject.name.substr(6, 2)) + " " + show_figure(size->value, "B"), colour});
  }
  return draw(std::move(chart));
}

Markup transfer_chart(const std::vector<Series>& all, const char* name, const std::string& title) {
  Chart chart{title, "Measured.", Axis{"size", "B", true}, Axis{"rate", "B/s"}};
  for (const bool pinned : {true, false}) {
    const Place place = [&](const Measurement& figure) {
      return has_param(figure, "pinned", pinned) ? number_in(figure.subject.params, "bytes") : std::nullopt;
    };
    add_traces(chart, all, name, place, pinned ? "pinned" : "pageable", pinned ? Style::line_and_dots : Style::dashes);
  }
  const bool is_a_sweep =
      std::any_of(chart.traces.begin(), chart.traces.end(), [](const Trace& trace) { return trace.marks.size() > 1; });
  return is_a_sweep ? draw(std::move(chart)) : Markup();
}

Markup occupancy_chart(const std::vector<Series>& all, const char* name, const std::string& title, const Axis& axis,
                       const Place& place) {
  const Place in_one_row = [&](const Measurement& figure) {
    const Value* block = figure.subject.params.find("block");
    return block == nullptr || !block->is_text() || block->text().ends_with("x1") ? place(figure) : std::nullopt;
  };
  Chart rates{"Rate against " + title, "Measured on a memory-bound kernel.", axis, Axis{"rate", "B/s"}};
  add_traces(rates, all, name, in_one_row);
  add_traces(
      rates, all, name, [&](const Measurement& figure) { return in_one_row(figure) ? std::nullopt : place(figure); },
      "2-D blocks", Style::dots);
  Chart predicted{"Occupancy against " + title, "Derived from the compiler's report and the architecture's limits.",
                  axis, Axis{"resident warps", "%"}};
  for (size_t colour = 0; colour < all.size(); ++colour) {
    Trace& trace = predicted.traces.emplace_back(Trace{all.size() > 1 ? all[colour].label : "", colour});
    for (const Measurement* figure : all[colour].named(name)) {
      if (const auto share = number_in(figure->details, "predicted_occupancy"), x = in_one_row(*figure); share && x)
        trace.marks.push_back({*x, 100 * *share});
    }
  }
  return draw(std::move(rates)) + draw(std::move(predicted));
}

Markup sensor_chart(const std::vector<Series>& all, const std::string& title, const Axis& axis, Sensed what,
                    Sensed limit) {
  Chart chart{title,
              "Read during each figure, in the order measured; hover for its name. Dashes are the queried limit.",
              Axis{"figure"}, axis};
  for (size_t colour = 0; colour < all.size(); ++colour) {
    const Series& series = all[colour];
    Trace trace{all.size() > 1 ? series.label : "", colour, all.size() > 2 ? Style::line : Style::line_and_dots};
    for (size_t i = 0; i < series.figures.size(); ++i) {
      const Measurement& figure = *series.figures[i];
      const auto place = static_cast<double>(i + 1);
      if (figure.telemetry && figure.telemetry->readings.contains(what)) {
        const SensedRange& range = figure.telemetry->readings.at(what);
        trace.marks.push_back({place, range.mean, range.min, range.max, label_of(figure.subject)});
      } else if (const auto clock = number_in(figure.details, "measured_clock_hz"); clock && what == Sensed::clock) {
        trace.marks.push_back({place, *clock, {}, {}, label_of(figure.subject)});
      }
    }
    if (trace.marks.empty()) continue;
    const auto sensors = series.profile->sensors.find(series.device);
    if (sensors != series.profile->sensors.end()) {
      for (const Sensor& sensor : sensors->second) {
        if (sensor.name == name_of(limit) && sensor.value)
          chart.traces.push_back({"",
                                  colour,
                                  Style::dashes,
                                  {{trace.marks.front().x, *sensor.value}, {trace.marks.back().x, *sensor.value}}});
      }
    }
    chart.traces.push_back(std::move(trace));
  }
  return draw(std::move(chart));
}

}  // namespace

Markup roofline_chart(const std::vector<Series>& all) {
  Chart chart{"Roofline",
              "The roofs are derived from the measured peaks and read bandwidth. A shape that stays in a cache can lie "
              "above its roof.",
              Axis{"operations per byte", "", true}, Axis{"rate", "FLOP/s", true}};
  for (size_t colour = 0; colour < all.size(); ++colour) {
    const double bandwidth = best_of(all[colour], "bandwidth.read");
    for (const auto& [pattern, label, style] :
         {std::tuple{"compute.fp32", "fp32", Style::line}, {"matrix.*16", "16-bit matrices", Style::dashes}}) {
      const double peak = best_of(all[colour], pattern);
      if (peak <= 0 || bandwidth <= 0) continue;
      Trace& roof =
          chart.traces.emplace_back(Trace{(all.size() > 1 ? all[colour].label + ": " : "") + label, colour, style});
      for (const double x : {0.25, peak / bandwidth, 2048.0}) roof.marks.push_back({x, std::min(peak, x * bandwidth)});
    }
  }
  const Place of_winner = [](const Measurement& figure) {
    const Value* winner = figure.details.is_object() ? figure.details.find("winner") : nullptr;
    return winner == nullptr || has_param(figure, "implementation", *winner) ? intensity_of(figure) : std::nullopt;
  };
  add_traces(chart, all, "gemm", of_winner, "GEMM shapes", Style::dots);
  return draw(std::move(chart));
}

Markup memory_charts(const std::vector<Series>& all) {
  const Place by_footprint = [](const Measurement& figure) {
    return figure.subject.name == "bandwidth.read" || glob_match("cache.*.bandwidth", figure.subject.name)
               ? number_in(figure.details, "working_set_bytes")
               : std::nullopt;
  };
  const bool has_caches = std::any_of(all.begin(), all.end(),
                                      [](const Series& series) { return !series.named("cache.*.bandwidth").empty(); });
  return latency_ladder(all) +
         (has_caches ? sweep_chart({"Bandwidth against size", "Measured once inside each level.",
                                    Axis{"footprint", "B", true}, Axis{"read rate", "B/s", true}},
                                   all, "*", by_footprint)
                     : Markup()) +
         sweep_chart({"Bandwidth against stride", "Measured. Only the four bytes of each access count.",
                      Axis{"stride in words", "", true}, Axis{"rate", "B/s", true}},
                     all, "bandwidth.strided", by_param("stride")) +
         sweep_chart({"Shared memory against stride", "Measured. The fall is the cost of bank conflicts.",
                      Axis{"stride in words", "", true}, Axis{"rate", "B/s"}},
                     all, "bandwidth.shared", by_param("stride")) +
         transfer_chart(all, "transfer.to_device", "Transfers to the device") +
         transfer_chart(all, "transfer.to_host", "Transfers to the host");
}

Markup occupancy_charts(const std::vector<Series>& all) {
  const Place in_kibibytes = [](const Measurement& figure) {
    return number_in(figure.subject.params, "shared_bytes").value_or(0) / KiB;
  };
  return occupancy_chart(all, "occupancy.threads", "block size", {"threads", "", true}, by_param("threads")) +
         occupancy_chart(all, "occupancy.registers", "registers", {"values kept in registers"},
                         by_param("live_values")) +
         occupancy_chart(all, "occupancy.shared", "shared memory", {"KiB for each block"}, in_kibibytes);
}

Markup power_charts(const std::vector<Series>& all) {
  return sensor_chart(all, "Clock", {"clock", "Hz"}, Sensed::clock, Sensed::boost_clock) +
         sensor_chart(all, "Power", {"power", "W"}, Sensed::power, Sensed::power_limit) +
         sensor_chart(all, "Temperature", {"temperature", "°C"}, Sensed::temperature, Sensed::slowdown_temperature);
}

}  // namespace rigfit::report
