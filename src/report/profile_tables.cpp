#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "base/units.hpp"
#include "expr/text_template.hpp"
#include "model/outline.hpp"
#include "probe/doctor.hpp"
#include "report/sections.hpp"
#include "views/profile_summary.hpp"

namespace rigfit::report {
namespace {

std::string interval_of(const Measurement& figure) {
  return figure.low && figure.high
             ? show_figure(*figure.low, figure.unit) + " to " + show_figure(*figure.high, figure.unit)
             : "no interval";
}

std::string ceiling_of(const Measurement& figure) {
  return figure.ceiling > 0.0 ? formatted("{:.0f}% of {}", 100 * figure.value / *figure.ceiling,
                                          show_figure(*figure.ceiling, figure.unit))
                              : "";
}

Markup labels_of(const Measurement& figure) {
  Markup labels = badge(figure.origin);
  for (const std::string& flag : figure.flags) labels += badge(flag, true);
  return labels;
}

Markup bar(double share, size_t colour) {
  return tag(R"(div class="bar")", tag(formatted(R"(div class="{}" style="width:{:.1f}%")", colour_class(colour),
                                                 100 * (share > 0 ? std::min(share, 1.0) : 0)),
                                       {}));
}

std::string text_in(const Value& table, const char* key) {
  const Value* value = table.is_object() ? table.find(key) : nullptr;
  return value == nullptr ? "" : value->is_object() ? config_text(*value) : plain_text(*value);
}

Markup device_row(const Host& host, const Device& device) {
  Strings apis;
  for (const auto& [backend, api] : device.apis)
    apis.emplace_back(trim(
        formatted("{} {}", name_of(backend),
                  api.status == Status::ok ? host.driver_version(device, backend) : "(" + name_of(api.status) + ")")));
  Strings caches;
  for (const auto& [level, bytes] :
       {std::pair{"L1", device.l1_cache_bytes}, {"L2", device.l2_cache_bytes}, {"L3", device.l3_cache_bytes}}) {
    if (bytes) caches.push_back(formatted("{} {}", level, show_bytes(*bytes)));
  }
  return row({tag("b", device.name) + Markup::trusted("<br>") + tag("small", device.id), device_outline(device),
              device.clock_hz ? show_quantity(*device.clock_hz, "Hz") : "", join(caches, ", "), join(apis, ", "),
              badge("queried")});
}

Markup problems_of(const Profile& profile) {
  Markup text;
  for (const Problem& problem : diagnose(profile.host))
    text += tag(R"(div class="problem")",
                tag("b", problem.summary) + tag("p", problem.evidence) + tag("p", "Fix: " + problem.fix));
  if (text.empty()) text = tag("p", "No problem was found with the drivers.");
  for (const std::string& note : profile.notes) text += tag("p", "Note: " + note);
  if (profile.interrupted == true) text += tag(R"(p class="problem")", "This run was interrupted.");
  return text;
}

Markup sensors_of(const Series& series) {
  Markup rows;
  const auto sensors = series.profile->sensors.find(series.device);
  const auto listed = sensors != series.profile->sensors.end() ? sensors->second : std::vector<Sensor>{};
  for (const Sensor& sensor : listed)
    rows += row({sensor.name, sensor.value ? formatted("{:g}", *sensor.value) : "",
                 sensor.refresh_seconds ? show_quantity(*sensor.refresh_seconds, "s") : "",
                 sensor.status == SensorStatus::ok ? badge("queried") + sensor.source : Markup(sensor.reason)});
  return folded("Sensors", table({"sensor", "value", "refreshes", ""}, rows));
}

Markup method_warning(const std::vector<Series>& all) {
  std::map<std::string, Strings> methods;
  for (const Series& series : all) {
    for (const Measurement* figure : series.figures) add_once(methods[figure->subject.name], figure->method);
  }
  Strings mixed;
  for (const auto& [name, used] : methods) {
    if (used.size() > 1) mixed.push_back(formatted("{} ({})", name, join(used, ", ")));
  }
  return mixed.empty() ? Markup()
                       : tag(R"(p class="problem")",
                             "Measured by different methods, and so not comparable: " + join(mixed, "; "));
}

}  // namespace

Markup machine_section(const std::vector<NamedProfile>& profiles) {
  Markup text;
  for (const auto& [file, profile] : profiles) {
    const Host& host = profile.host;
    text += tag("h3", profile.stamp.hostname.empty()
                          ? file
                          : profile.stamp.hostname + (profiles.size() > 1 ? " (" + file + ")" : ""));
    text += tag(R"(p class="quiet")",
                join(words(formatted("{} {} {} {}", host.os, host.arch, host.kernel, profile.stamp.created)), " · "));
    Markup rows;
    for (const Device& device : host.devices) rows += device_row(host, device);
    text += table({"device", "", "rated clock", "caches", "back ends", ""}, rows) + problems_of(profile);
    if (const auto& choice = profile.recommendation)
      text += tag("p", tag("b", formatted("Use {} through {}",
                                          host.find(choice->device) != nullptr ? host.find(choice->device)->name
                                                                               : choice->device,
                                          name_of(choice->backend))) +
                           ": " + choice->reason);
  }
  return section("Machines", text);
}

Markup headline_section(const std::vector<Series>& all) {
  Markup cards;
  for (const char* name :
       {"compute.fp32", "matrix.bf16", "bandwidth.read", "latency.memory", "transfer.to_device", "launch.round_trip"}) {
    Markup entries;
    for (size_t colour = 0; colour < all.size(); ++colour) {
      std::vector<const Measurement*> figures = all[colour].named(name);
      std::erase_if(figures,
                    [](const Measurement* figure) { return text_in(figure->subject.params, "sparse") == "true"; });
      if (figures.empty()) continue;
      if (name == std::string_view("transfer.to_device")) figures.resize(1);  // the largest; small ones stay in a cache
      const Measurement& best = **std::max_element(figures.begin(), figures.end(),
                                                   [](const auto* a, const auto* b) { return a->value < b->value; });
      if (all.size() > 1) entries += tag("small", swatch(colour) + all[colour].label);
      entries += tag(R"(p class="big")", show_figure(best.value, best.unit)) +
                 (best.ceiling ? bar(best.value / *best.ceiling, colour) : Markup()) +
                 tag(R"(p class="quiet")",
                     interval_of(best) + (best.ceiling ? "; " + ceiling_of(best) : "") + " " + labels_of(best));
    }
    if (!entries.empty()) cards += tag("figure", tag("h3", name) + entries);
  }
  return section("At a glance", method_warning(all) + (cards.empty() ? cards : tag(R"(div class="cards")", cards)));
}

Markup gemm_section(const std::vector<Series>& all) {
  Markup text;
  for (size_t colour = 0; colour < all.size(); ++colour) {
    const std::vector<const Measurement*> figures = all[colour].named("gemm");
    const auto shape_of = [](const Measurement* figure) {
      const Value& params = figure->subject.params;
      return formatted("{}×{}×{} {}", text_in(params, "m"), text_in(params, "n"), text_in(params, "k"),
                       text_in(params, "dtype"));
    };
    std::map<std::string, double> fastest;
    for (const Measurement* figure : figures)
      fastest[shape_of(figure)] = std::max(fastest[shape_of(figure)], figure->value);
    Markup rows;
    std::string last_shape;
    for (const Measurement* figure : figures) {
      const std::string shape = shape_of(figure);
      const std::string who = text_in(figure->subject.params, "implementation");
      const auto share = number_in(figure->details, "share_of_roofline");
      rows += row({shape == std::exchange(last_shape, shape) ? "" : shape,
                   figure->value == fastest[shape] ? tag("b", who) : who, show_figure(figure->value, figure->unit),
                   bar(figure->value / fastest[shape], who == "rigfit" ? colour : 7), interval_of(*figure),
                   share ? formatted("{:.0f}%", 100 * *share) : "", labels_of(*figure),
                   tag("small", text_in(figure->details, "config"))});
    }
    text += folded(
        swatch(colour) + all[colour].label,
        table({"shape", "by", "rate", "of the fastest", "95% interval", "of roofline", "", "best configuration"}, rows),
        text.empty());
  }
  return section("GEMM against the libraries", text);
}

Markup figures_section(const std::vector<Series>& all) {
  Markup text;
  for (size_t colour = 0; colour < all.size(); ++colour) {
    const Series& series = all[colour];
    Markup rows;
    for (const Measurement* figure : series.figures)
      rows += row({label_of(figure->subject), show_figure(figure->value, figure->unit), interval_of(*figure),
                   figure->ceiling ? ceiling_of(*figure) : "unknown", labels_of(*figure), figure->method});
    Markup skips;
    for (const Skip& skip : series.profile->skipped) {
      if (skip.subject.device == series.device && skip.subject.backend == series.backend)
        skips += row({label_of(skip.subject), tag(R"(span class="prose")", skip.reason)});
    }
    text += folded(swatch(colour) + series.label,
                   table({"figure", "value", "95% interval", "ceiling", "", "method"}, rows) +
                       folded("Skipped", table({"figure", "reason"}, skips)) + sensors_of(series),
                   all.size() == 1);
  }
  return section("Every figure", text);
}

}  // namespace rigfit::report
