// The C interface's select and resolve.

#include <span>

#include "api/machine.hpp"
#include "base/fields.hpp"
#include "base/json.hpp"
#include "platform/system.hpp"
#include "probe/pinning.hpp"
#include "resolve/embedded.hpp"
#include "resolve/lookup.hpp"
#include "resolve/measured_winner.hpp"
#include "select/select.hpp"

namespace rigfit::api {

struct OpenSettings {
  std::unique_ptr<Resolver> resolver;
  bool explain = false;
  Strings warnings;  // from opening
};

namespace {

bool any_node(const Policy& policy, const std::function<bool(const expr::Node&)>& matches) {
  bool found = false;
  const auto look = [&](const Expression& expression) {
    expression.visit([&](const expr::Node& node) { found = found || matches(node); });
  };
  for (const Guard& guard : policy.guards) look(guard.require);
  for (const Entry& entry : policy.entries) {
    if (entry.when) look(*entry.when);
    for (const KeyAssignment& assignment : entry.assignments) {
      if (assignment.formula) look(*assignment.formula);
    }
  }
  return found;
}

bool reads_figures(const Policy& policy) {
  return any_node(policy, [](const expr::Node& node) { return node.op == expr::Op::measured; });
}

bool reads_free_memory(const Policy& policy) {
  const auto fact = Facts::binding("free_memory_bytes");
  return any_node(policy, [&](const expr::Node& node) { return node.op == expr::Op::name && node.slot == fact->slot; });
}

// Most settings need neither the stored profile nor a new probe, and each would cost more than all the rest.
std::unique_ptr<Resolver> open_lazily(const SettingsRequest& request, SharedMachine machine, const Listener& listener,
                                      Strings& warnings) {
  const auto open = [&](const std::vector<Measurement>& figures) {
    return open_settings(request, with_slice_shown(machine->host, request.device), figures, warnings);
  };
  auto resolver = open(machine->measurements);
  const bool needs_probe = machine->was_saved && reads_free_memory(resolver->policy());
  if (!needs_probe && !reads_figures(resolver->policy())) return resolver;
  if (needs_probe) machine = up_to_the_moment(machine, listener);
  warnings.clear();
  return open(machine->figures(warnings));
}

Record settings_record(const std::shared_ptr<const OpenSettings>& open, const Context& context) {
  Settings settings = open->resolver->resolve(context)->answer(open->explain);
  settings.warnings.insert(settings.warnings.begin(), open->warnings.begin(), open->warnings.end());
  auto record = std::make_unique<rigfit_record>(encode(settings));
  record->settings = open;
  return record;
}

Record resolve(const rigfit_record* host, const std::string& name, const Value& options, const Listener& listener) {
  SettingsRequest request{.settings = name};
  const auto open = std::make_shared<OpenSettings>();
  Context context;
  in_file("options", [&] {
    Fields fields(options);
    fields.optional("device", request.device);
    fields.optional("backend", request.backend);
    fields.optional("strict", request.strict);
    fields.optional("explain", open->explain);
    if (const Value* given = options.find("context")) context = given->members();
    if (const Value* given = options.find("set")) {
      for (const auto& [key, value] : given->members())
        request.set.push_back(key + "=" + (value.is_text() ? value.text() : json_line(value)));
    }
  });
  const SharedMachine machine = machine_of(host, listener);
  request.store_folder = machine->store_folder();
  request.caller.command = own_command_line();
  request.cancelled = [&listener] { return listener.cancelled(); };
  request.first_use = [&](const Resolver& resolver) {
    static_cast<void>(resolver.resolve(context)->answer(open->explain));
  };
  try {
    open->resolver = open_lazily(request, machine, listener, open->warnings);
  } catch (const Error&) {
    listener.warn_all(open->warnings);  // they may explain it
    throw;
  }
  Record record = settings_record(open, context);
  if (const Value* warnings = record->root.find("warnings")) listener.warn_all(decoded<Strings>(*warnings));
  return record;
}

Record select(const rigfit_record* host, const std::string& path, const Value& options, const Listener& listener) {
  SelectRequest request;
  in_file("options", [&] {
    Fields(options).optional("prefer", request.prefer);
    Fields(options).optional("device", request.device);
  });
  const Manifest manifest = load_manifest(path);
  const SharedMachine machine = machine_of(host, listener);
  const Host shown = with_slice_shown(machine->host, request.device);
  Strings warnings;
  if (const auto folder = machine->store_folder())
    request.measured_winner = measured_winner(manifest.app, shown, request.device, *folder,
                                              {.command = own_command_line(), .settings_file = path}, warnings);
  Selection selection = select_runtime(manifest, shown, request);
  selection.warnings.insert(selection.warnings.begin(), warnings.begin(), warnings.end());
  listener.warn_all(selection.warnings);
  return std::make_unique<rigfit_record>(encode(selection));
}

void embed(const std::string& name, const rigfit_file* files, size_t count) {
  if (files == nullptr || count == 0) throw InputError(0, "there is no file to embed");
  EmbeddedSettings settings{required_text(files->path, "a file's path")};
  for (const rigfit_file& file : std::span(files, count)) {
    if (file.bytes == nullptr) throw InputError(0, "a file's bytes are a null pointer");
    settings.files[required_text(file.path, "a file's path")].assign(file.bytes, file.size);
  }
  if (!EmbeddedSettings::add(name, std::move(settings)))
    throw InputError(0, "settings named '" + name + "' are embedded already");
}

}  // namespace
}  // namespace rigfit::api

using namespace rigfit::api;

rigfit_status rigfit_select(const rigfit_record* host, const char* manifest_path, const char* options,
                            const rigfit_callbacks* callbacks, rigfit_record** result) {
  return answer(result, [&] {
    return rigfit::api::select(host, required_text(manifest_path, "the manifest's path"),
                               options_of(options, {"prefer", "device"}), Listener(callbacks));
  });
}

rigfit_status rigfit_resolve(const rigfit_record* host, const char* settings, const char* options,
                             const rigfit_callbacks* callbacks, rigfit_record** result) {
  return answer(result, [&] {
    return resolve(host, required_text(settings, "the settings' name"),
                   options_of(options, {"context", "set", "device", "backend", "strict", "explain"}),
                   Listener(callbacks));
  });
}

rigfit_status rigfit_resolve_again(const rigfit_record* settings, const char* context, rigfit_record** result) {
  return answer(result, [&] {
    if (settings == nullptr || !settings->settings) throw rigfit::InputError(0, "the record is not one of settings");
    return settings_record(settings->settings, json_object(context, "context").members());
  });
}

rigfit_status rigfit_embed_settings(const char* name, const rigfit_file* files, size_t count) {
  const auto work = [&] { embed(required_text(name, "the settings' name"), files, count); };
  return guarded(std::cref(work));
}
