#include "operations/profile.hpp"

#include "base/digest.hpp"
#include "base/format.hpp"
#include "fleet/task.hpp"
#include "measure/profiler.hpp"
#include "operations/core/saved_profile.hpp"
#include "operations/out_file.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "platform/user_files.hpp"
#include "probe/pinning.hpp"
#include "store/profile_store.hpp"

namespace rigfit::operations {
namespace {

Save attempt(const std::string& path, const std::function<void()>& save) {
  try {
    save();
    return {path, ""};
  } catch (const Error& error) {
    return {path, error.what()};
  }
}

// Several tasks cannot write one file, so under Slurm `out` may name a folder too.
std::optional<std::string> out_path(const ProfileRequest& request, const Session& session) {
  const auto& out = request.out;
  if (out && request.out_dir)
    throw InputError(0, formatted("give {} or {}, not both", session.option("out"), session.option("out_dir")));
  const bool names_folder = out && environment_variable("SLURM_PROCID") && (is_folder(*out) || out->ends_with('/'));
  const auto& folder = names_folder ? out : request.out_dir;
  if (!folder) return out;
  return path_beside(*folder + "/", (session.redaction->is_on() ? short_digest(task_name()) : task_name()) + ".json");
}

void add_to_store(ProfileResult& result, Session& session) {
  const Profile& profile = result.profile;
  if (profile.measurements.empty() && profile.skipped.empty()) return;
  const auto folder = result.machine->store_folder();
  if (!folder) return session.warn("the profile is not stored, as neither RIGFIT_HOME nor HOME is set");
  const ProfileStore store(*folder);
  Strings warnings;
  result.saves.push_back(attempt(store.path_for(profile.host), [&] { store.add(profile, warnings); }));
  session.warn_all(warnings);
}

void save(const ProfileRequest& request, const std::optional<OutFile>& out, ProfileResult& result, Session& session) {
  const auto write_out = [&] {
    // A run without figures must not replace a good file.
    if (!out || result.profile.measurements.empty()) return;
    result.saves.push_back(
        attempt(out->path(), [&] { out->write_record((*session.redaction)(encode(result.profile))); }));
  };
  const bool may_block = out && is_stream(out->path());  // a pipe may never be read
  session.without_interruption([&] {
    if (request.save && !request.show) add_to_store(result, session);
    if (!may_block) write_out();
  });
  if (may_block) write_out();
}

Profile measure(const rigfit::ProfileRequest& what, const Machine& machine, Session& session) {
  const Host host = with_slice_shown(machine.host, what.devices.size() == 1 ? what.devices.front() : "");
  const auto show = [&](int64_t done, int64_t total, const std::string& doing) {
    session.progress(done, total, doing);
  };
  return run_profile(host, what, machine.worker(session), show, saved_history(machine.store_folder(), host));
}

}  // namespace

Options options_of(ProfileRequest& request) {
  rigfit::ProfileRequest& what = request.what;
  return {
      {"full", "--full", &what.full, "",
       "Measure everything: caches, matrix units, access patterns, occupancy, energy, GEMM"},
      {"only", "--only", &what.only, "GLOB", "Run only these benchmarks, such as 'bandwidth.*'"},
      {"shapes", "--shape", &what.shapes, "MxNxK", "Measure gemm on this shape instead of the default ones"},
      {"dtypes", "--dtype", &what.dtypes, "TYPE", "Measure gemm only with fp32, fp16 or bf16 inputs"},
      {"backends", "--backend", &what.backends, "NAME",
       "Measure only through this back end, on all of its devices, software ones too"},
      {"devices", "--device", &what.devices, "DEVICE", "Measure only this device: its position, its id, or 'all'"},
      {"budget", "--budget", Seconds{&what.budget_seconds}, "TIME",
       "Time for each device (default 5s; at most 60s with --full or --only; with --only gemm about 10s for each "
       "shape and type, and at most 5m)"},
      {"timeout", "--timeout", Seconds{&request.timeout_seconds}, "TIME",
       "Give up on one benchmark after this long (default 60s)"},
      {"out", "--out", &request.out, "FILE", "Also write this run's profile to a file, as CBOR if it ends in .cbor"},
      {"out_dir", "--out-dir", &request.out_dir, "DIR", "The same, under a name of this node and Slurm task"},
      {"save", "--no-save", Negated{&request.save}, "", "Leave the stored profile alone"},
      {"show", "--show", &request.show, "", "Show the stored profile instead of measuring"}};
}

ProfileResult run(const ProfileRequest& request, Session& session) {
  rigfit::ProfileRequest what = request.what;
  what.timeout_seconds = request.timeout_seconds.value_or(what.timeout_seconds);
  validate(what);
  std::optional<OutFile> out;
  if (const auto path = out_path(request, session)) out.emplace(*path, profile_kind, Strings{}, session);

  HostChoice choice;
  choice.timeout_seconds = request.timeout_seconds;
  choice.video = what.full;
  ProfileResult result;
  result.machine = request.show ? find_machine(choice, session) : live_machine(choice, session, "measured");
  result.profile = request.show ? saved_profile(*result.machine, session) : measure(what, *result.machine, session);
  save(request, out, result, session);
  return result;
}

}  // namespace rigfit::operations
