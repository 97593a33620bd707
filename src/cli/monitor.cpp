#include <algorithm>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/redaction.hpp"
#include "platform/files.hpp"
#include "platform/terminal.hpp"
#include "probe/probe.hpp"
#include "views/sensor_views.hpp"

namespace rigfit::cli {
namespace {

using Feed = Monitor::Feed;

std::vector<Device> chosen_devices(const Host& host, const Strings& choices) {
  Strings ids;
  for (const std::string& choice : choices) {
    if (choice != "all") ids.push_back(host.pick(choice).id);
  }
  const bool takes_all = choices.empty() || has(choices, "all");
  std::vector<Device> devices = host.devices;
  // A software device or a slice would only repeat the readings of what it runs on.
  std::erase_if(devices, [&](const Device& device) {
    const bool repeats = device.kind == DeviceKind::software || host.find(device.parent) != nullptr;
    return !has(ids, device.id) && (!takes_all || repeats);
  });
  return devices;
}

ExitCode outcome_of(const Monitor& monitor) {
  const std::vector<Feed>& feeds = monitor.feeds();
  if (std::any_of(feeds.begin(), feeds.end(), [](const Feed& feed) { return !feed.failure.empty(); }))
    return ExitCode::machine_failed;
  return std::any_of(feeds.begin(), feeds.end(), std::mem_fn(&Feed::has_sensors)) ? ExitCode::done : ExitCode::negative;
}

void list_sensors(const Monitor& monitor, Redaction& redaction) {
  Value::Array devices;
  Strings texts;
  for (const Feed& feed : monitor.feeds()) {
    texts.push_back(sensor_list(feed));
    devices.emplace_back(
        Value::Object{{"device", feed.device.id}, {"name", feed.device.name}, {"sensors", encode(feed.sensors)}});
    if (!feed.failure.empty()) devices.back().set("failure", feed.failure);
  }
  redaction.print(record_of("rigfit.sensors", "devices", devices), join(texts, "\n"));
}

Value record_of_reading(const Feed& feed) {
  Stamp stamp = Stamp::now();
  stamp.created = feed.created;
  Value record = record_of("rigfit.reading", "values", encode(feed.reading.values), stamp);
  record.set("device", feed.device.id);
  record.set("seconds", feed.seconds);
  if (feed.reading.throttle_reasons) record.set("throttle_reasons", encode(*feed.reading.throttle_reasons));
  return record;
}

void follow(Monitor& monitor, std::optional<int64_t> count, bool as_json, Redaction& redaction) {
  const bool redraws = !as_json && count != 1 && output_is_terminal();
  const std::vector<Feed>& feeds = monitor.feeds();
  Strings reported;
  for (int64_t shown = 0;; ++shown) {
    for (const Feed& feed : feeds) {
      if (feed.is_live() || has(reported, feed.device.id)) continue;
      print_to_error(sensor_list(feed));
      reported.push_back(feed.device.id);
    }
    if (shown == count || reported.size() == feeds.size()) return;
    monitor.advance();
    if (was_interrupted()) throw Cancelled();
    std::string text = redraws ? "\x1b[H\x1b[J" + readings_table(feeds) : "";
    for (const Feed& feed : feeds) {
      if (!redraws && feed.is_live())
        text += as_json ? json_line(redaction(record_of_reading(feed))) + "\n" : reading_line(feed);
    }
    print(as_json ? text : redaction.text(text));
  }
}

ExitCode run(const Arguments& arguments) {
  const bool lists = arguments.has("--sensors");
  if (lists && (arguments.has("--count") || arguments.has("--interval")))
    throw InputError(0, "--sensors lists them once, so it goes with neither --count nor --interval");
  const auto count = parse_integer(arguments.one("--count").value_or(""));
  if (arguments.has("--count") && count.value_or(0) < 1) throw InputError(0, "--count takes a whole number from 1");
  MonitorOptions options{own_worker(), arguments.one("--sysroot").value_or(""), lists ? 2.5 : 0,
                         lists ? 0 : arguments.seconds("--interval", 1)};
  options.timeout_seconds = arguments.seconds("--timeout", options.timeout_seconds);
  const bool is_captured = arguments.has("--sysroot");
  if (is_captured && !is_folder(options.sysroot))
    throw InputError(0, formatted("--sysroot: '{}' is not a folder", options.sysroot));

  const Host host = probe_host({options.worker, options.timeout_seconds, options.sysroot, !is_captured});
  if (was_interrupted()) throw Cancelled();
  Monitor monitor(chosen_devices(host, arguments.all("--device")), options);
  if (was_interrupted()) throw Cancelled();
  Redaction redaction(arguments);
  redaction.learn(host);
  if (lists) {
    list_sensors(monitor, redaction);
  } else {
    follow(monitor, count, arguments.has("--json"), redaction);
  }
  return outcome_of(monitor);
}

}  // namespace

Command monitor_command() {
  using Takes = Option::Takes;
  return {"monitor",
          "Show temperatures, power, clocks and throttling as they change",
          {{"--device", Takes::many, "DEVICE", "Watch only this device: its position or its id"},
           {"--interval", Takes::one, "TIME", "Between readings (default 1s)"},
           {"--count", Takes::one, "N", "Stop after this many readings of each device"},
           {"--sensors", Takes::nothing, "", "List the sensors, how often each refreshes, and why others are missing"},
           {"--timeout", Takes::one, "TIME", "Give up on a driver after this long (default 10s)"},
           {"--sysroot", Takes::one, "DIR", "Read /proc and /sys from a captured tree, and load no driver"},
           {"--json", Takes::nothing, "", "Print a line of JSON for each reading, or the list as one document"},
           redact_option()},
          run};
}

}  // namespace rigfit::cli
