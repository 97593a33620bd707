#include "api/machine.hpp"

#include "base/fields.hpp"
#include "base/format.hpp"
#include "probe/probe.hpp"
#include "probe/saved_host.hpp"
#include "select/mesh_llm.hpp"
#include "store/profile_store.hpp"
#include "store/store_folder.hpp"

namespace rigfit::api {
namespace {

Host probe_now(const ProbeRequest& request, const Listener& listener) {
  listener.stop_if_cancelled();
  Host host = request.in_process
                  ? probe_in_process()
                  : probe_host({checked_worker(request, WorkerNeed::same_protocol, listener), request.timeout_seconds});
  listener.stop_if_cancelled();
  for (const auto& [backend, state] : host.backends) {
    if (state.status >= Status::unusable)
      listener.warn(formatted("{} cannot be used: {}", name_of(backend), state.reason));
  }
  return host;
}

SharedMachine this_machine(const ProbeRequest& request, const Listener& listener) {
  const auto folder = store_folder();
  // Made first, so that a change during the probe is noticed next time.
  const auto saved = folder ? std::optional<SavedHost>(*folder) : std::nullopt;
  if (auto host = saved && !request.fresh ? saved->load() : std::nullopt)
    return std::make_shared<Machine>(Machine{.host = std::move(*host), .probed_by = request, .was_saved = true});
  auto machine = std::make_shared<Machine>(Machine{.host = probe_now(request, listener), .probed_by = request});
  Strings warnings;
  try {
    // A driver that this process started earlier still obeys the masks of that time.
    if (saved && !request.in_process) saved->save(machine->host, warnings);
  } catch (const Error& error) {
    warnings.push_back(formatted("{}; the next start will probe again", error.what()));
  }
  listener.warn_all(warnings);
  return machine;
}

Record record_with(Value fields, SharedMachine machine) {
  auto record = std::make_unique<rigfit_record>(std::move(fields));
  record->default_device = rigfit_record(encode(machine->host.default_device())).root;
  record->machine = std::move(machine);
  return record;
}

ProbeRequest request_from(const char* text) {
  const Value options = options_of(text, {"worker", "timeout", "in_process", "fresh"});
  ProbeRequest request;
  in_file("options", [&] {
    Fields fields(options);
    fields.optional("worker", request.worker);
    fields.optional("timeout", request.timeout_seconds);
    fields.optional("in_process", request.in_process);
    fields.optional("fresh", request.fresh);
    if (!(request.timeout_seconds > 0)) throw InputError(0, "timeout is a number of seconds above zero");
  });
  return request;
}

}  // namespace

std::optional<std::string> Machine::store_folder() const { return probed_by ? rigfit::store_folder() : std::nullopt; }

std::vector<Measurement> Machine::figures(Strings& warnings) const {
  return measurements.empty() && probed_by ? saved_measurements(host, warnings) : measurements;
}

SharedMachine machine_of(const rigfit_record* host, const Listener& listener) {
  if (host == nullptr) return this_machine({}, listener);
  if (!host->machine) throw InputError(0, "the record is neither a host nor a profile");
  return host->machine;
}

SharedMachine up_to_the_moment(const SharedMachine& machine, const Listener& listener) {
  if (!machine->was_saved || !machine->probed_by) return machine;
  return std::make_shared<Machine>(
      Machine{probe_now(*machine->probed_by, listener), machine->measurements, machine->probed_by});
}

Record profile_record(const Profile& profile, const Machine& origin) {
  return record_with(encode(profile),
                     std::make_shared<Machine>(
                         Machine{profile.host, profile.measurements, origin.probed_by, origin.probed_by.has_value()}));
}

}  // namespace rigfit::api

using namespace rigfit;
using namespace rigfit::api;

rigfit_status rigfit_probe(const char* options, const rigfit_callbacks* callbacks, rigfit_record** result) {
  return answer(result, [&] {
    const SharedMachine machine = this_machine(request_from(options), Listener(callbacks));
    return record_with(encode(machine->host), machine);
  });
}

rigfit_status rigfit_load_host(const char* path, rigfit_record** result) {
  return answer(result, [&] {
    const Profile file = load_machine(required_text(path, "the path"));
    return record_with(encode(file.host), std::make_shared<Machine>(Machine{file.host, file.measurements}));
  });
}

rigfit_status rigfit_load_profile(const char* path, rigfit_record** result) {
  return answer(result, [&] {
    Profile profile = load_profile(required_text(path, "the path"));
    profile.host = host_from(encode(profile.host));
    return profile_record(profile, {});
  });
}

rigfit_status rigfit_saved_profile(const rigfit_record* host, const rigfit_callbacks* callbacks,
                                   rigfit_record** result) {
  return answer(result, [&] {
    const Listener listener(callbacks);
    const SharedMachine machine = machine_of(host, listener);
    const auto folder = machine->store_folder();
    auto saved = folder ? ProfileStore(*folder).load(machine->host) : std::nullopt;
    if (saved) listener.warn_all(saved->notes);
    if (!saved || saved->measurements.empty())
      throw Error(Failure::absent, "no saved profile fits this hardware and its drivers");
    saved->host = machine->host;  // with today's masks
    return profile_record(*saved, *machine);
  });
}
