#include "resolve/facts.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "hardware/cuda_target.hpp"

namespace rigfit {
namespace {

Value if_known(const std::string& text) { return text.empty() ? Value() : Value(text); }

bool has_params(const Measurement& figure, const Value::Object& wanted) {
  const auto value_of = [&](const std::string& key) {
    if (key == "device") return Value(figure.subject.device);
    if (key == "backend") return encode(figure.subject.backend);
    const Value* found = figure.subject.params.find(key);
    return found != nullptr ? *found : key == "sparse" ? Value(false) : Value();
  };
  const bool asks_sparse =
      std::any_of(wanted.begin(), wanted.end(), [](const auto& param) { return param.key == "sparse"; });
  return (asks_sparse || value_of("sparse") == Value(false)) &&
         std::all_of(wanted.begin(), wanted.end(),
                     [&](const auto& param) { return value_of(param.key) == param.value; });
}

}  // namespace

Facts::Facts(const Host& host, const Device& device, std::optional<Backend> chosen,
             const std::vector<Measurement>& profile)
    : device_id(device.id), backend(chosen) {
  if (const std::vector<Backend> usable = host.usable_backends(device); !backend && !usable.empty())
    backend = usable.front();
  values_ = {device.name,
             if_known(device.vendor),
             encode(device.kind),
             if_known(device.arch),
             host.os,
             encode(backend),
             encode(sm_number(device.arch)),
             encode(device.compute_units),
             encode(device.memory_bytes),
             encode(device.free_memory_bytes),
             encode(device.unified_memory),
             encode(device.partition),
             expr::spaced_words(device.name),
             encode(host.cpu().cpu_family),
             encode(host.cpu().cpu_model)};
  for (const Measurement& figure : profile) {
    if (figure.flags.empty()) figures_.emplace(figure.subject.name, figure);
  }
}

std::optional<expr::Names::Binding> Facts::binding(std::string_view name) {
  constexpr size_t last_caseless = 5;
  const auto index = static_cast<size_t>(std::find(names.begin(), names.end(), name) - names.begin());
  if (index == names.size()) return std::nullopt;
  return expr::Names::Binding{slot_of(SlotKind::fact, index), index > 0 && index <= last_caseless};
}

size_t Facts::index_named(std::string_view name) {
  if (const auto fact = binding(name)) return index_of(fact->slot);
  return names.size() + 1 +
         static_cast<size_t>(std::find(recipe_names.begin(), recipe_names.end(), name) - recipe_names.begin());
}

std::string Facts::name_at(size_t index) {
  return index < names.size() ? names[index] : recipe_names[index - names.size() - 1];
}

Value Facts::identity() const {
  Value known;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!values_[i].is_null()) known.set(names[i], values_[i]);
  }
  return known;
}

Value Facts::measured(const std::string& name, const Value::Object& params) const {
  const auto merit = [&](const Measurement& figure) {
    const bool less_is_better = better_of(name, figure.unit) == Better::less;
    return std::pair(figure.subject.backend == backend, less_is_better ? -figure.value : figure.value);
  };
  const bool names_device =
      std::any_of(params.begin(), params.end(), [](const auto& param) { return param.key == "device"; });
  const Measurement* best = nullptr;
  for (auto [figure, end] = figures_.equal_range(name); figure != end; ++figure) {
    if (!names_device && figure->second.subject.device != device_id) continue;
    if (has_params(figure->second, params) && (best == nullptr || merit(figure->second) > merit(*best)))
      best = &figure->second;
  }
  return best != nullptr ? Value(best->value) : Value();
}

}  // namespace rigfit
