#include "operations/core/probe.hpp"

#include "hardware/architecture.hpp"

namespace rigfit::operations {

Options options_of(ProbeRequest& request) {
  HostChoice& host = request.host;
  return joined(
      {{"raw", "--raw", &host.raw, "", "Add each source's own fields"},
       {"video", "--video", &host.video, "", "Add video encoders and decoders; briefly opens encoding sessions"},
       {"fresh", "", &host.fresh}},
      options_of(host));
}

SharedMachine run(const ProbeRequest& request, Session& session) { return find_machine(request.host, session); }

Value host_with_architectures(const Host& host) {
  Value::Array devices;
  for (const Device& device : host.devices) {
    Value& facts = devices.emplace_back(encode(device));
    if (const auto row = architecture_of(device)) facts.set("architecture", encode(*row));
  }
  Value record = encode(host);
  record.set("devices", devices);
  return record;
}

}  // namespace rigfit::operations
