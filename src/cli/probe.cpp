#include "operations/core/probe.hpp"
#include "cli/command.hpp"
#include "views/host_summary.hpp"

namespace rigfit::cli {
namespace {

ExitCode answer_probe(operations::ProbeRequest& request, Console& console) {
  request.host.fresh = true;
  const Host host = (*console.redaction)(run(request, console)->host);
  print(console.wants_json() ? json_document(operations::host_with_architectures(host))
                             : host_summary(host, request.host.raw));
  return ExitCode::done;
}

}  // namespace

Command probe_command(Console& console) {
  return make_command("probe", "List this machine's devices, drivers and toolchains", console,
                      {console.json_option(), console.redact_option()}, answer_probe);
}

}  // namespace rigfit::cli
