#include "cli/host_options.hpp"

#include "base/error.hpp"
#include "cli/console.hpp"
#include "cli/redaction.hpp"
#include "platform/files.hpp"
#include "platform/terminal.hpp"
#include "probe/pinning.hpp"
#include "probe/probe.hpp"
#include "select/mesh_llm.hpp"

namespace rigfit::cli {
namespace {

Host probed(const ProbeOptions& options) {
  Host host = probe_host(options);
  if (was_interrupted()) throw Cancelled();
  return host;
}

}  // namespace

std::vector<Option> with_host_options(std::vector<Option> own) {
  using Takes = Option::Takes;
  own.insert(own.end(),
             {{"--host", Takes::one, "FILE", "Answer for a saved host or profile, or a mesh-llm host profile"},
              {"--timeout", Takes::one, "TIME", "Give up on a driver after this long (default 10s)"},
              {"--sysroot", Takes::one, "DIR", "Read /proc, /sys and /dev from a captured tree, and load no driver"},
              {"--no-gpu", Takes::nothing, "", "Load no driver"},
              {"--json", Takes::nothing, "", "Print the answer as JSON"},
              redact_option()});
  return own;
}

Host chosen_host(const Arguments& arguments, bool keep_raw) { return chosen_machine(arguments, keep_raw).host; }

Host this_host(const std::string& device_choice) { return with_slice_shown(probed({own_worker()}), device_choice); }

Profile chosen_machine(const Arguments& arguments, bool keep_raw) {
  const double timeout = arguments.seconds("--timeout", ProbeOptions{.environment = {}}.timeout_seconds);
  const std::string device = arguments.values.contains("--device") ? arguments.one("--device").value_or("") : "";
  const bool video = arguments.values.contains("--video") && arguments.has("--video");
  if (video && (arguments.has("--host") || arguments.has("--sysroot") || arguments.has("--no-gpu")))
    throw InputError(0, "--video asks this machine's drivers, so it goes with none of --host, --sysroot and --no-gpu");
  if (const auto file = arguments.one("--host")) {
    if (arguments.has("--sysroot") || arguments.has("--no-gpu"))
      throw InputError(0, "--host probes nothing, so it goes with neither --sysroot nor --no-gpu");
    Profile machine = load_machine(*file);
    machine.host = with_slice_shown(std::move(machine.host), device);
    return machine;
  }
  const auto sysroot = arguments.one("--sysroot");
  if (sysroot && !is_folder(*sysroot)) throw InputError(0, "--sysroot: '" + *sysroot + "' is not a folder");
  ProbeOptions options{own_worker(), timeout, sysroot.value_or(""), !sysroot && !arguments.has("--no-gpu"), keep_raw};
  options.video = video;
  return {.host = with_slice_shown(probed(options), device)};
}

}  // namespace rigfit::cli
