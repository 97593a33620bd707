#include "model/profile.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "model/record_file.hpp"

namespace rigfit {
namespace {

constexpr size_t remembered_runs = 20;

std::string kernels_of(const Measurement& figure) {
  const Value* kernels = figure.details.is_object() ? figure.details.find("kernels") : nullptr;
  return kernels != nullptr && kernels->is_text() ? kernels->text() : "";
}

}  // namespace

void describe_subject(Fields& fields, Subject& subject) {
  fields.required("device", subject.device);
  fields.required("backend", subject.backend);
  fields.required("name", subject.name);
  fields.defaulted("params", subject.params);
  static_cast<void>(subject.params.members());  // refuses anything but a table
}

void describe(Fields& fields, Measurement& measurement) {
  describe_subject(fields, measurement.subject);
  fields.required("value", measurement.value);
  fields.defaulted("unit", measurement.unit);
  fields.optional("low", measurement.low);
  fields.optional("high", measurement.high);
  fields.optional("spread", measurement.spread);
  fields.optional("samples", measurement.samples);
  fields.defaulted("flags", measurement.flags);
  fields.defaulted("origin", measurement.origin);
  fields.optional("method", measurement.method);
  fields.optional("ceiling", measurement.ceiling);
  fields.optional("created", measurement.created);
  fields.optional("details", measurement.details);
  fields.optional("telemetry", measurement.telemetry);
}

void describe(Fields& fields, Skip& skip) {
  describe_subject(fields, skip.subject);
  fields.defaulted("reason", skip.reason);
}

void describe(Fields& fields, FigureHistory& history) {
  describe_subject(fields, history.subject);
  fields.optional("method", history.method);
  fields.optional("kernels", history.kernels);
  fields.required("values", history.values);
}

void describe(Fields& fields, Recommendation& recommendation) {
  fields.required("device", recommendation.device);
  fields.required("backend", recommendation.backend);
  fields.defaulted("reason", recommendation.reason);
}

void describe(Fields& fields, Profile& profile) {
  describe_header(fields, "rigfit.profile", profile_version, profile.stamp);
  fields.required("host", profile.host);
  fields.defaulted("measurements", profile.measurements);
  fields.defaulted("skipped", profile.skipped);
  fields.optional("recommendation", profile.recommendation);
  fields.optional("notes", profile.notes);
  fields.optional("interrupted", profile.interrupted);
  fields.optional("sensors", profile.sensors);
  fields.optional("history", profile.history);
}

const Strings& measurement_names() {
  static const Strings names = [] {
    const std::map<std::string, std::string> families = {
        {"compute", "fp64 fp32 fp16 bf16 int8"},
        {"matrix", "fp64 tf32 fp16 bf16 fp8 fp4 int8 int4"},
        {"ray", "triangle box"},
        {"bandwidth", "read write copy triad random_read random_write strided coalescing_width shared"},
        {"cache.l1", "size latency miss_penalty line sector ways bandwidth"},
        {"cache.l2", "size latency miss_penalty line ways bandwidth"},
        {"cache.l3", "size latency miss_penalty line ways bandwidth"},
        {"latency", "shared memory"},
        {"transfer", "to_device to_host peer"},
        {"launch", "enqueue round_trip sync copy graph_capture graph_replay"},
        {"occupancy", "threads registers shared"}};
    Strings all = {"gemm"};
    for (const auto& [family, members] : families) {
      for (const std::string& member : words(members)) all.push_back(family + "." + member);
    }
    return all;
  }();
  return names;
}

bool is_history_of(const FigureHistory& history, const Measurement& figure) {
  return history.subject == figure.subject && history.method == figure.method && history.kernels == kernels_of(figure);
}

void remember(const Measurement& figure, std::vector<FigureHistory>& histories) {
  if (has(figure.flags, flag::busy)) return;
  auto history = std::find_if(histories.begin(), histories.end(),
                              [&](const FigureHistory& known) { return is_history_of(known, figure); });
  if (history == histories.end())
    history = histories.insert(history, {figure.subject, figure.method, kernels_of(figure), {}});
  std::vector<double>& values = history->values;
  values.push_back(figure.value);
  if (values.size() > remembered_runs) values.erase(values.begin(), values.end() - remembered_runs);
}

Profile load_profile(const std::string& path) {
  return in_file(path, [&] {
    const Value record = read_record(path, {"rigfit.profile"});
    auto profile = decoded<Profile>(record);
    profile.host = host_from(record);
    return profile;
  });
}

}  // namespace rigfit
