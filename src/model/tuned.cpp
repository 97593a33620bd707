#include "model/tuned.hpp"

#include <cmath>
#include <limits>
#include <tuple>

#include "base/digest.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/units.hpp"

namespace rigfit {

Hardware Hardware::of(const Host& host, const Device& device) {
  Hardware hardware{device.name, device.arch, device.compute_units, {}, host.cpu().compute_units};
  if (device.memory_bytes) hardware.memory_gib = (*device.memory_bytes / (GiB / 2) + 1) / 2;
  if (device.kind == DeviceKind::cpu) {
    hardware.cpu_family = device.cpu_family;
    hardware.cpu_model = device.cpu_model;
  }
  return hardware;
}

std::string Hardware::difference_from(const Hardware& here) const {
  if (*this == here) return {};
  const Value then = encode(*this);
  const Value now = encode(here);
  const auto shown = [](const Value* fact) { return fact != nullptr ? json_line(*fact) : "unknown"; };
  Strings facts = {"name", "arch", "compute_units", "memory_gib", "cpu_cores"};
  if (cpu_model) facts.insert(facts.end(), {"cpu_family", "cpu_model"});
  for (const std::string& fact : facts) {
    if (shown(then.find(fact)) != shown(now.find(fact)))
      return formatted("it was tuned where {} is {}, and here that is {}", fact, shown(then.find(fact)),
                       shown(now.find(fact)));
  }
  return {};
}

std::string TunedResult::key() const {
  const Hardware named{hardware.name, hardware.arch, hardware.compute_units, hardware.memory_gib, hardware.cpu_cores};
  return short_digest(canonical_json(Value::Array{app, job, encode(named), encode(backend), context})).substr(4);
}

std::string TunedResult::id() const {
  return content.empty() ? key() : key() + "-" + short_digest(content + job_file).substr(8);
}

bool TunedResult::is_newer_than(const TunedResult& other) const {
  return std::tie(stamp.created, created_ns) > std::tie(other.stamp.created, other.created_ns);
}

double octaves_between(const Value& a, const Value& b) {
  if (a == b) return 0;
  if (a.is_text() != b.is_text() && (a.is_text() ? a.text() == json_line(b) : b.text() == json_line(a))) return 0;
  const bool are_sizes = a.is_number() && b.is_number() && a.number() > 0 && b.number() > 0;
  return are_sizes ? std::abs(std::log2(a.number() / b.number())) : std::numeric_limits<double>::infinity();
}

void describe(Fields& fields, Hardware& hardware) {
  fields.required("name", hardware.name);
  fields.optional("arch", hardware.arch);
  fields.optional("compute_units", hardware.compute_units);
  fields.optional("memory_gib", hardware.memory_gib);
  fields.optional("cpu_cores", hardware.cpu_cores);
  fields.optional("cpu_family", hardware.cpu_family);
  fields.optional("cpu_model", hardware.cpu_model);
}

void describe(Fields& fields, Dependency& dependency) {
  fields.required("path", dependency.path);
  fields.optional("kind", dependency.kind);
  fields.optional("name", dependency.name);
  fields.optional("listed", dependency.listed);
  fields.required("bytes", dependency.bytes);
  fields.required("modified_ns", dependency.modified_ns);
  fields.required("hash", dependency.hash).about("Of a package, its version");
  fields.optional("state", dependency.state);
  fields.optional("python", dependency.python);
}

void describe(Fields& fields, TunedResult& result) {
  describe_header(fields, "rigfit.tuned", 1, result.stamp);
  fields.required("app", result.app);
  fields.required("job", result.job);
  fields.required("hardware", result.hardware);
  fields.required("backend", result.backend);
  fields.defaulted("context", result.context).table();
  fields.defaulted("reach", result.reach);
  fields.required("values", result.values).table();
  for (const Value* table : {&result.context, &result.values})
    static_cast<void>(table->members());  // refuses other types
  fields.optional("env", result.env);
  fields.optional("evidence", result.evidence);
  fields.optional("runtime", result.runtime);
  fields.optional("secret_variables", result.secret_variables);
  fields.optional("created_ns", result.created_ns);
  fields.optional("driver", result.driver);
  fields.optional("folder", result.folder);
  fields.optional("job_file", result.job_file);
  fields.optional("job_sections", result.job_sections);
  fields.optional("limit", result.limit).about("The job's limit, or a list of its limits");
  fields.optional("depends", result.depends);
  fields.optional("other_depends", result.other_depends).about("In a stored file: those that release 0.1 cannot check");
  fields.optional("content", result.content);
  fields.optional("command", result.command);
  fields.optional("named_after_launcher", result.is_named_after_launcher);
}

}  // namespace rigfit
