// The C interface's profile and occupancy.

#include "api/machine.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "measure/profiler.hpp"
#include "probe/pinning.hpp"
#include "store/profile_store.hpp"
#include "views/occupancy_views.hpp"

namespace rigfit::api {
namespace {

ProfileRequest request_from(const Value& options) {
  ProfileRequest request;
  Fields fields(options);
  fields.optional("only", request.only);
  fields.optional("backends", request.backends);
  fields.optional("devices", request.devices);
  fields.optional("shapes", request.shapes);
  fields.optional("dtypes", request.dtypes);
  fields.optional("full", request.full);
  fields.optional("budget", request.budget_seconds);
  fields.optional("timeout", request.timeout_seconds);
  if (!(request.budget_seconds.value_or(1) > 0 && request.timeout_seconds > 0))
    throw InputError(0, "budget and timeout are numbers of seconds above zero");
  return request;
}

// A store that cannot be written must not cost the caller its figures.
void store(const Profile& profile, const Machine& machine, const Listener& listener) {
  const auto folder = machine.store_folder();
  if (!folder) return listener.warn("the profile is not stored, as neither RIGFIT_HOME nor HOME is set");
  Strings warnings;
  try {
    ProfileStore(*folder).add(profile, warnings);
  } catch (const Error& error) {
    warnings.push_back(formatted("{}; the profile is not stored", error.what()));
  }
  listener.warn_all(warnings);
}

Record measure(const rigfit_record* given, const Value& options, const Listener& listener) {
  const ProfileRequest request = in_file("options", [&] { return request_from(options); });
  bool save = true;
  in_file("options", [&] { Fields(options).optional("save", save); });
  validate(request);
  const SharedMachine machine = up_to_the_moment(machine_of(given, listener), listener);
  if (!machine->probed_by) throw InputError(0, "a host from a file cannot be measured");
  const Host host = with_slice_shown(machine->host, request.devices.size() == 1 ? request.devices.front() : "");
  const Profile profile = run_profile(
      host, request, checked_worker(*machine->probed_by, WorkerNeed::same_release, listener),
      [&](int64_t done, int64_t total, const std::string& doing) { listener.progress(done, total, doing); },
      saved_history(machine->store_folder(), host));
  listener.warn_all(profile.notes);
  if (save && !(profile.measurements.empty() && profile.skipped.empty())) store(profile, *machine, listener);
  if (profile.interrupted) throw Cancelled();
  return profile_record(profile, *machine);
}

}  // namespace
}  // namespace rigfit::api

using namespace rigfit;
using namespace rigfit::api;

rigfit_status rigfit_profile(const rigfit_record* host, const char* options, const rigfit_callbacks* callbacks,
                             rigfit_record** result) {
  return answer(result, [&] {
    const Strings known = {"only", "backends", "devices", "shapes", "dtypes", "full", "budget", "timeout", "save"};
    return api::measure(host, options_of(options, known), Listener(callbacks));
  });
}

rigfit_status rigfit_occupancy(const char* arch, int threads, int registers, int64_t shared_bytes,
                               rigfit_record** result) {
  return answer(result, [&] {
    const Architecture* row = find_architecture(required_text(arch, "the architecture"));
    if (row == nullptr) throw InputError(0, formatted("unknown architecture '{}'; name one such as sm_90", arch));
    constexpr int64_t most_bytes = int64_t{1} << 31;
    if (threads < 1 || registers < 0 || shared_bytes < 0 || shared_bytes >= most_bytes)
      throw InputError(0, "a block has at least 1 thread, no fewer than 0 registers, and 0 to 2^31 shared bytes");
    const BlockNeeds needs{threads, registers, shared_bytes};
    if (const Strings causes = launch_obstacles(row->limits, needs); !causes.empty())
      throw InputError(0, formatted("this block cannot be launched on {}: {}", row->name, join(causes, "; ")));
    return std::make_unique<rigfit_record>(occupancy_answer(*row, needs));
  });
}
