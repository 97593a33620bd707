#include "base/digest.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/out_file.hpp"
#include "cli/redaction.hpp"
#include "fleet/task.hpp"
#include "measure/profiler.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "platform/terminal.hpp"
#include "platform/user_files.hpp"
#include "probe/pinning.hpp"
#include "probe/probe.hpp"
#include "store/profile_store.hpp"
#include "store/store_folder.hpp"
#include "views/profile_summary.hpp"

namespace rigfit::cli {
namespace {

void present(const Profile& measured, const Arguments& arguments) {
  const Profile profile = Redaction(arguments)(measured);
  if (!arguments.has("--json")) return print(profile_summary(profile, arguments.has("--verbose")));
  for (const std::string& note : profile.notes) warn(note);
  print(json_document(encode(profile)));
}

// One failed save must not cost the other, nor the figures on the screen.
class Saves {
 public:
  void attempt(const std::string& path, const std::function<void()>& save) {
    try {
      save();
      report_ += "Saved to " + printable(path) + "\n";
    } catch (const Error& error) {
      report_ += "rigfit: " + printable(error.what()) + "\n";
      failed_ = true;
    }
  }

  [[nodiscard]] bool report() const {
    print_to_error(report_);
    return !failed_;
  }

 private:
  std::string report_;
  bool failed_ = false;
};

// Several tasks cannot write one file, so under Slurm --out may name a folder too.
std::optional<std::string> out_file(const Arguments& arguments) {
  auto out = arguments.one("--out");
  if (out && arguments.has("--out-dir")) throw InputError(0, "give --out or --out-dir, not both");
  const bool names_folder = out && environment_variable("SLURM_PROCID") && (is_folder(*out) || out->ends_with('/'));
  const auto folder = names_folder ? out : arguments.one("--out-dir");
  if (!folder) return out;
  return path_beside(*folder + "/", (arguments.has("--redact") ? short_digest(task_name()) : task_name()) + ".json");
}

void store(const Profile& profile, const Arguments& arguments, Saves& saves) {
  if (profile.measurements.empty() && profile.skipped.empty()) return;
  if (arguments.has("--no-save") || arguments.has("--show")) return;
  if (const auto folder = store_folder()) {
    const ProfileStore profiles(*folder);
    Strings warnings;
    saves.attempt(profiles.path_for(profile.host), [&] { profiles.add(profile, warnings); });
    for (const std::string& warning : warnings) warn(warning);
  } else {
    warn("the profile is not stored, as neither RIGFIT_HOME nor HOME is set");
  }
}

Saves save(const Profile& profile, const Arguments& arguments) {
  const auto out = out_file(arguments);
  Saves saves;
  std::optional<InterruptsDeferred> whole(std::in_place);
  store(profile, arguments, saves);
  if (out && is_stream(*out)) whole.reset();  // a pipe may never be read
  // A run without figures must not replace a good file.
  if (out && !profile.measurements.empty())
    saves.attempt(*out, [&] { OutFile(*out, profile_kind, {}).write_record(Redaction(arguments)(encode(profile))); });
  return saves;
}

ExitCode show_saved(const Host& host, const Arguments& arguments) {
  const auto folder = store_folder();
  const auto saved = folder ? ProfileStore(*folder).load(host) : std::nullopt;
  if (!saved || saved->measurements.empty()) {
    for (const std::string& note : saved ? saved->notes : Strings{}) warn(note);
    print_to_error("No saved profile fits this hardware and its drivers; run 'rigfit profile'.\n");
    return ExitCode::negative;
  }
  const Saves saves = save(*saved, arguments);
  present(*saved, arguments);
  return saves.report() ? ExitCode::done : ExitCode::machine_failed;
}

ExitCode run(const Arguments& arguments) {
  ProfileRequest request{arguments.all("--only"), arguments.all("--backend"), arguments.all("--device"),
                         arguments.all("--shape"), arguments.all("--dtype")};
  request.full = arguments.has("--full");
  if (arguments.has("--budget")) request.budget_seconds = arguments.seconds("--budget", 0);
  request.timeout_seconds = arguments.seconds("--timeout", request.timeout_seconds);
  validate(request);
  if (const auto out = out_file(arguments)) static_cast<void>(OutFile(*out, profile_kind, {}));

  ProbeOptions probing{own_worker()};
  probing.timeout_seconds = arguments.seconds("--timeout", probing.timeout_seconds);
  probing.video = request.full;
  Host host = probe_host(probing);
  if (was_interrupted()) return ExitCode::interrupted;
  if (request.devices.size() == 1) host = with_slice_shown(std::move(host), request.devices.front());
  for (const auto& [backend, state] : host.backends) {
    if (state.status >= Status::unusable) warn(formatted("{} cannot be used: {}", name_of(backend), state.reason));
  }
  if (arguments.has("--show")) return show_saved(host, arguments);

  const Profile profile = [&] {
    ProgressBar bar;
    const auto show = [&](int64_t done, int64_t total, const std::string& doing) {
      if (!arguments.has("--quiet")) bar.show(done, total, doing);
    };
    return run_profile(host, request, probing.worker, show, saved_history(store_folder(), host));
  }();
  const Saves saves = save(profile, arguments);
  present(profile, arguments);
  const bool saved = saves.report();
  if (profile.interrupted) {
    print_to_error(formatted("Interrupted after {} figures.\n", profile.measurements.size()));
    return ExitCode::interrupted;
  }
  if (profile.measurements.empty()) print_to_error("rigfit: nothing could be measured\n");
  return saved && !profile.measurements.empty() ? ExitCode::done : ExitCode::machine_failed;
}

}  // namespace

Command profile_command() {
  using Takes = Option::Takes;
  return {"profile",
          "Measure this machine's devices, save the profile and summarise it",
          {{"--full", Takes::nothing, "",
            "Measure everything: caches, matrix units, access patterns, occupancy, energy, GEMM"},
           {"--only", Takes::many, "GLOB", "Run only these benchmarks, such as 'bandwidth.*'"},
           {"--shape", Takes::many, "MxNxK", "Measure gemm on this shape instead of the default ones"},
           {"--dtype", Takes::many, "TYPE", "Measure gemm only with fp32, fp16 or bf16 inputs"},
           {"--backend", Takes::many, "NAME",
            "Measure only through this back end, on all of its devices, software ones too"},
           {"--device", Takes::many, "DEVICE", "Measure only this device: its position, its id, or 'all'"},
           {"--budget", Takes::one, "TIME",
            "Time for each device (default 5s; at most 60s with --full or --only; with --only gemm about 10s for each "
            "shape and type, and at most 5m)"},
           {"--timeout", Takes::one, "TIME", "Give up on one benchmark after this long (default 60s)"},
           {"--out", Takes::one, "FILE", "Also write this run's profile to a file, as CBOR if it ends in .cbor"},
           {"--out-dir", Takes::one, "DIR", "The same, under a name of this node and Slurm task"},
           {"--no-save", Takes::nothing, "", "Leave the stored profile alone"},
           {"--show", Takes::nothing, "", "Show the stored profile instead of measuring"},
           {"--json", Takes::nothing, "", "Print the profile as JSON"},
           {"--verbose", Takes::nothing, "", "Show every figure, also with many devices"},
           {"--quiet", Takes::nothing, "", "Show no progress"},
           redact_option()},
          run};
}

}  // namespace rigfit::cli
