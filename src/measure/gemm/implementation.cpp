#include "measure/gemm/implementation.hpp"

#include <algorithm>

#include "measure/gemm/device_kernel.hpp"

namespace rigfit::gemm {

Buffer* Operands::next_b() const {
  if (copies_of_b == nullptr) return b;
  return copies_of_b->buffers[copies_of_b->turns++ % copies_of_b->buffers.size()];
}

void Implementations::try_add(const std::string& name, const std::function<std::unique_ptr<Implementation>()>& make) {
  try {
    available.push_back(make());
  } catch (const Error& error) {
    missing.push_back({name, cause_of(error), error.what()});
  }
}

bool Implementations::takes(const Problem& problem) const {
  return std::any_of(available.begin(), available.end(), [&](const auto& one) { return !one->why_not(problem); });
}

Implementations implementations_of(Backend backend, Executor& executor, const Device& device) {
  return backend == Backend::cpu ? cpu_implementations(executor) : device_implementations({backend, executor, device});
}

tune::Space space_of(const std::vector<Choices>& parameters, const Strings& constraints) {
  tune::Space space;
  Strings names;
  for (const auto& [name, values] : parameters) {
    names.push_back(name);
    space.parameters.push_back({name, Domain(values)});
  }
  const auto find = [&](std::string_view name) -> std::optional<expr::Names::Binding> {
    if (!has(names, name)) return std::nullopt;
    return {{tune::Space::first_parameter_slot + (std::find(names.begin(), names.end(), name) - names.begin())}};
  };
  for (const std::string& constraint : constraints)
    space.constraints.emplace_back(constraint, expr::Names{find, [&] { return names; }}, Place{});
  return space;
}

}  // namespace rigfit::gemm
