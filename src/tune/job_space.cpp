// Reads a job's [space].

#include <algorithm>
#include <cmath>
#include <set>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/toml.hpp"
#include "platform/files.hpp"
#include "select/compatibility.hpp"
#include "tune/job.hpp"

namespace rigfit::tune {
namespace {

constexpr size_t max_parameters = 64;

Extras extras_in(const JobReader& reader, const Value& table) {
  Extras extras{.args = reader.texts(table.find("args")), .env = reader.variables(table.find("env"))};
  if (const Value* program = table.find("program")) extras.program = reader.text(*program);
  return extras;
}

Value::Array listed_values(const JobReader& reader, const std::string& name, const Value& list) {
  Value::Array values;
  std::set<std::string> seen;
  for (const Value& item : as_list(list)) {
    const Value& value = values.emplace_back(item.is_object() ? item.at("value") : item);
    if (value.is_array() || value.is_object() || (value.is_number() && !std::isfinite(value.number()))) {
      throw InputError(item.line(), "a parameter's value is a finite number, text or a boolean");
    }
    if (!seen.insert(json_line(value)).second)
      throw InputError(item.line(), formatted("{} has the value {} twice", name, json_line(value)));
    if (!item.is_object()) continue;
    refuse_unknown_keys(item, {"value", "program", "args", "env"});
    reader.job.extras.emplace(name + "=" + json_line(value), extras_in(reader, item));
  }
  return values;
}

// The back ends or runtimes that work on the device, with the CPU's. Without a host, all that could.
Value::Array working_runtimes(const JobReader& reader, const Value& table) {
  const Host* host = reader.target.host;
  const Device* device = host != nullptr ? host->find(reader.target.facts->device_id) : nullptr;
  Value::Array names;
  const auto add = [&](const std::string& name, Backend backend) {
    names.emplace_back(name);
    reader.job.backend_of[name] = backend;
  };
  if (const Value* probe = table.find("probe")) {
    if (probe->text() != "backends")
      throw InputError(probe->line(), unknown_name("probe", probe->text(), {"backends"}));
    for (const std::string& name : all_names<Backend>()) {
      const Backend backend = parse_enum<Backend>(name).value();
      if (host == nullptr || backend == Backend::cpu || host->can_use(*device, backend)) add(name, backend);
    }
    return names;
  }
  const Manifest manifest = load_manifest(path_beside(reader.job.folder + "/", table.at("manifest").text()));
  for (const Runtime& runtime : manifest.runtimes) {
    const Verdict verdict = host != nullptr ? judge(runtime, manifest, *host) : Verdict{};
    if (host == nullptr ||
        (verdict.compatible && (runtime.backend == Backend::cpu || has(verdict.devices, device->id))))
      add(runtime.id, runtime.backend);
  }
  return names;
}

Domain domain_of(const JobReader& reader, const std::string& name, const Value& given) {
  if (!given.is_object()) return Domain(listed_values(reader, name, given));
  refuse_unknown_keys(given, {"values", "from", "to", "step", "factor", "probe", "manifest", "when", "args", "env"});
  reader.job.extras.emplace(name, extras_in(reader, given));
  const Value* list = given.find("values");
  if (given.find("probe") != nullptr || given.find("manifest") != nullptr) {
    reader.job.runtime_parameter = name;
    const Value::Array working = working_runtimes(reader, given);
    Value::Array values = list != nullptr ? listed_values(reader, name, *list) : working;
    std::erase_if(
        values, [&](const Value& value) { return std::find(working.begin(), working.end(), value) == working.end(); });
    return Domain(values);
  }
  if (list != nullptr) return Domain(listed_values(reader, name, *list));
  return range_of(given);
}

}  // namespace

void JobReader::read_space(const Value& table) {
  const Value::Object specifications = parameters_in(table);
  if (specifications.empty()) throw InputError(table.line(), "the space is empty: it has no parameter");
  if (specifications.size() > max_parameters)
    throw InputError(table.line(), formatted("a space may have {} parameters", max_parameters));
  for (const auto& [name, given] : specifications) {
    if (has(placeholders, name) && name != "port")
      throw InputError(given.line(), formatted("'{}' is given twice, as a parameter or in the context", name));
    placeholders.push_back(name);
  }
  for (const auto& [name, given] : specifications) {
    Parameter parameter{name, domain_of(*this, name, given)};
    if (parameter.domain.size() == 0)
      throw InputError(given.line(), formatted("the space is empty: '{}' has no value{}", name,
                                               name == job.runtime_parameter ? " that works here" : ""));
    if (const Value* when = given.is_object() ? given.find("when") : nullptr)
      parameter.when = expression(*when, job.space.parameters.size());
    job.space.parameters.push_back(std::move(parameter));
  }
}

}  // namespace rigfit::tune
