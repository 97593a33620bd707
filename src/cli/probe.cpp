#include "base/json.hpp"
#include "cli/console.hpp"
#include "cli/host_options.hpp"
#include "cli/redaction.hpp"
#include "views/device_facts.hpp"
#include "views/host_summary.hpp"

namespace rigfit::cli {
namespace {

ExitCode run(const Arguments& arguments) {
  const Host host = Redaction(arguments)(chosen_host(arguments, arguments.has("--raw")));
  print(arguments.has("--json") ? json_document(host_with_architectures(host))
                                : host_summary(host, arguments.has("--raw")));
  return ExitCode::done;
}

}  // namespace

Command probe_command() {
  using Takes = Option::Takes;
  return {"probe", "List this machine's devices, drivers and toolchains",
          with_host_options(
              {{"--raw", Takes::nothing, "", "Add each source's own fields"},
               {"--video", Takes::nothing, "", "Add video encoders and decoders; briefly opens encoding sessions"}}),
          run};
}

}  // namespace rigfit::cli
