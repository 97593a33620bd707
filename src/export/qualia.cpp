#include <algorithm>
#include <chrono>

#include "base/error.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "export/formats.hpp"
#include "expr/text_template.hpp"

namespace rigfit {
namespace {

// By qualia's own name or a plainer one, among the parameters and then the context.
Value setting(const Tuning& tuning, const Value& config, const Strings& names, Value fallback) {
  for (const Value* table : {&config, &tuning.context}) {
    for (const std::string& name : names) {
      if (const Value* value = table->find(name)) return *value;
    }
  }
  return fallback;
}

Value path_of(const Tuning& tuning, const Value& config) {
  const std::string backend = tuning.backend ? name_of(*tuning.backend) : "";
  return Value::Object{
      {"wgpu_backend", plain_text(setting(tuning, config, {"wgpu_backend", "backend"}, backend))},
      {"inference_mode", plain_text(setting(tuning, config, {"inference_mode", "mode"}, config_text(config)))}};
}

Value adapter_of(const Host& host, const Device& device) {
  Strings ids;
  for (const Device& other : host.devices) {
    if (other.is_gpu() && !other.pci_id.empty()) ids.push_back(other.pci_id);
  }
  std::sort(ids.begin(), ids.end());
  const char* backend = host.can_use(device, Backend::metal)    ? "metal"
                        : host.can_use(device, Backend::vulkan) ? "vulkan"
                        : host.can_use(device, Backend::d3d12)  ? "dx12"
                                                                : "none";
  return Value::Object{{"name", device.name},
                       {"backend", backend},
                       {"discrete", device.kind == DeviceKind::discrete},
                       {"subgroups", device.has_feature("subgroups")},
                       {"coopmat", device.has_feature("cooperative_matrix")},
                       {"shader_f16", device.has_feature("f16")},
                       {"timestamp_query", device.has_feature("timestamps")},
                       {"topology_hash", join(ids, ",")}};
}

Value recommendation_of(const Tuning& tuning) {
  if (!tuning.best) return {};
  Value path = path_of(tuning, tuning.best->config);
  std::map<std::string, std::string> variables = tuning.env;
  if (variables.empty())
    variables = {{"QUALIA_WGPU_BACKEND", path.at("wgpu_backend").text()},
                 {"QUALIA_INFERENCE_MODE", path.at("inference_mode").text()}};
  Value::Array pairs;
  for (const auto& [name, value] : variables) pairs.emplace_back(Value::Array{name, value});
  path.set("rationale", tuning.rationale);
  path.set("env", pairs);
  return path;
}

}  // namespace

Value as_qualia(const Profile& profile, const Tuning& tuning) {
  if (tuning.goal != Goal::max)
    throw InputError(0, "qualia records tokens per second, and this job minimised its metric");
  const Host& host = profile.host;
  const Device& device = host.find(tuning.device) != nullptr ? *host.find(tuning.device) : host.default_device();
  const auto has_tool = [&](const char* name) {
    return std::any_of(host.toolchains.begin(), host.toolchains.end(),
                       [&](const Toolchain& tool) { return tool.name == name && tool.problem.empty(); });
  };
  const Value adapter = adapter_of(host, device);
  const bool has_wgpu = adapter.at("backend") != Value("none");
  Strings tiers(has_wgpu ? 1 : 0, "wgsl");
  for (const auto& [ours, theirs] : {std::pair{"spirv", "spirv"},
                                     {"hlsl", "hlsl"},
                                     {"cuda_c", "cuda-c"},
                                     {"ptx", "ptx"},
                                     {"subgroups", "subgroups"},
                                     {"cooperative_matrix", "coopmat"}}) {
    if (has(device.tiers, ours)) tiers.emplace_back(theirs);
  }
  Value::Array paths;
  Strings notes = {"Written by rigfit " + rigfit_version() + "."};
  for (const Trial& trial : tuning.trials) {
    if (!trial.value) {
      notes.push_back(formatted("{} gave no figure: {}", config_text(trial.config), name_of(trial.status)));
      continue;
    }
    Value& path = paths.emplace_back(path_of(tuning, trial.config));
    path.set("p64_path", plain_text(setting(tuning, trial.config, {"p64_path", "model"}, "")));
    path.set("tok_s", *trial.value);
    path.set("coherence_ok", trial.passed());
    path.set("tokens", setting(tuning, trial.config, {"tokens"}, 0));
  }
  if (tuning.lacks_gate())
    notes.emplace_back("The job had no gate, so coherence_ok says only that the program ended well.");
  const auto now =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  const bool has_toolkit =
      has_tool("cuda") || has_tool("nvcc") || !host.state(Backend::cuda).toolkits.value_or(Strings{}).empty();
  return Value::Object{{"version", 1},
                       {"written_unix_ms", now.count()},
                       {"host", profile.stamp.hostname.empty() ? host.stamp.hostname : profile.stamp.hostname},
                       {"toolchain", Value::Object{{"wgpu", has_wgpu},
                                                   {"cuda_toolkit", has_toolkit},
                                                   {"dxc_cli", has_tool("dxc")},
                                                   {"metal_xcrun", has_tool("xcrun")}}},
                       {"adapter", adapter},
                       {"native_tiers", encode(tiers)},
                       {"measured_paths", paths},
                       {"recommended", recommendation_of(tuning)},
                       {"notes", encode(notes)}};
}

}  // namespace rigfit
