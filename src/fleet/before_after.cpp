#include "fleet/before_after.hpp"

#include <algorithm>
#include <functional>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"

namespace rigfit {
namespace {

using Pairing = std::map<std::string, std::string>;  // old id -> new id

// By id, then by model in order, so that two machines can be compared too; then the one GPU left on each side.
Pairing pair_devices(const Host& before, const Host& after) {
  Pairing pairs;
  Strings taken;
  const auto pair_where = [&](const std::function<bool(const Device&, const Device&)>& alike) {
    for (const Device& old : before.devices) {
      for (const Device& now : after.devices) {
        if (alike(old, now) && !pairs.contains(old.id) && !has(taken, now.id))
          pairs[old.id] = taken.emplace_back(now.id);
      }
    }
  };
  pair_where([](const Device& a, const Device& b) { return a.id == b.id; });
  pair_where([](const Device& a, const Device& b) { return a.name == b.name; });
  const auto is_old_spare = [&](const Device& device) { return device.is_gpu() && !pairs.contains(device.id); };
  const auto is_new_spare = [&](const Device& device) { return device.is_gpu() && !has(taken, device.id); };
  if (std::count_if(before.devices.begin(), before.devices.end(), is_old_spare) == 1 &&
      std::count_if(after.devices.begin(), after.devices.end(), is_new_spare) == 1)
    pair_where([](const Device& a, const Device& b) { return a.is_gpu() && b.is_gpu(); });
  return pairs;
}

// What moves from one probe to the next, or only says where a fact came from.
bool is_passing(const std::string& key) {
  return has({"format", "version", "created", "fingerprint", "devices", "sources", "raw", "free_memory_bytes",
              "utilisation", "toolchains", "reason", "index"},
             key);
}

void add_changes(const std::string& device, const std::string& fact, const Value& before, const Value& after,
                 std::vector<Change>& changes) {
  if (before == after) return;
  if (!before.is_object() && !after.is_object()) return changes.push_back({device, fact, before, after});
  Strings keys;
  for (const Value* side : {&before, &after}) {
    if (!side->is_object()) continue;
    for (const Value::Member& member : side->members()) add_once(keys, member.key);
  }
  const auto part = [](const Value& side, const std::string& key) {
    return side.is_object() && side.find(key) != nullptr ? side.at(key) : Value();
  };
  for (const std::string& key : keys) {
    if (!is_passing(key))
      add_changes(device, fact.empty() ? key : fact + "." + key, part(before, key), part(after, key), changes);
  }
}

Value host_facts(const Host& host) {
  Value facts = encode(host);
  std::map<std::string, Strings> versions;
  for (const Toolchain& toolchain : host.toolchains)
    add_once(versions[toolchain.name], toolchain.version.empty() ? "present" : toolchain.version);
  facts.set("toolchain", encode(versions));
  return facts;
}

Value device_facts(const Profile& profile, const Device& device) {
  Value facts = encode(device);
  if (const auto sensors = profile.sensors.find(device.id); sensors != profile.sensors.end()) {
    for (const Sensor& sensor : sensors->second) {
      if (has({"power_limit_watts", "pcie_lanes", "max_pcie_generation", "boost_clock_hz"}, sensor.name))
        facts.set(sensor.name, encode(sensor.value));
    }
  }
  return facts;
}

std::vector<Change> changes_between(const Profile& before, const Profile& after, const Pairing& pairs) {
  std::vector<Change> changes;
  add_changes("", "", host_facts(before.host), host_facts(after.host), changes);
  Strings paired;
  for (const Device& old : before.host.devices) {
    if (!pairs.contains(old.id)) {
      changes.push_back({old.id, "device", old.name, {}});
      continue;
    }
    const Device& now = *after.host.find(paired.emplace_back(pairs.at(old.id)));
    add_changes(now.id, "", device_facts(before, old), device_facts(after, now), changes);
  }
  for (const Device& now : after.host.devices) {
    if (!has(paired, now.id)) changes.push_back({now.id, "device", {}, now.name});
  }
  return changes;
}

FigureRatio ratio_of(const Measurement& before, const Measurement& after, double threshold) {
  FigureRatio row{after.subject, Drift::same, after.unit, before.value, after.value};
  if (before.method != after.method || before.unit != after.unit) {
    row.verdict = Drift::other_method;
    row.note = formatted("the method changed from '{}' to '{}', so they are not compared", before.method, after.method);
    return row;
  }
  if (!(before.low.value_or(before.value) > 0 && before.value > 0 && after.value >= 0)) {
    row.verdict = Drift::unjudged;
    return row;
  }
  row.ratio = after.value / before.value;
  const double low = after.low.value_or(after.value) / std::max(before.value, before.high.value_or(0));
  const double high = after.high.value_or(after.value) / before.low.value_or(before.value);
  const int direction = direction_of(after);
  const double speed = direction > 0 ? *row.ratio : 1 / *row.ratio;
  if (direction == 0 || !before.flags.empty() || !after.flags.empty()) {
    row.verdict = Drift::unjudged;
  } else if (high < 1 || low > 1) {
    row.verdict = speed < 1 - threshold ? Drift::slower : speed > 1 + threshold ? Drift::faster : Drift::same;
  }
  Strings notes;
  if (before.low && before.high && after.low && after.high) {
    row.low = low;
    row.high = high;
  } else {
    notes.emplace_back("no interval");
  }
  if (!before.flags.empty()) notes.push_back("old: " + join(before.flags, ", "));
  if (!after.flags.empty()) notes.push_back("new: " + join(after.flags, ", "));
  row.note = join(notes, "; ");
  return row;
}

// Why a figure can no longer be had. Empty when it was merely not asked for, or did not show.
std::string loss_of(const Subject& subject, bool is_paired, const Profile& before, const Profile& after) {
  if (!is_paired) return "the device is gone";
  const auto could = [&](const Host& host) {
    return host.find(subject.device) != nullptr && host.can_use(*host.find(subject.device), subject.backend);
  };
  if (could(before.host) && !could(after.host)) return "the back end no longer reaches the device";
  for (const Skip& skip : after.skipped) {
    const Subject& about = skip.subject;
    const bool is_it = about.device == subject.device && about.backend == subject.backend &&
                       about.name == subject.name && (about.params.members().empty() || about.params == subject.params);
    if (is_it && is_fault(skip.cause)) return skip.reason;
  }
  return {};
}

std::string key_of(const Subject& subject) {
  return canonical_json(Value::Array{subject.device, encode(subject.backend), subject.name, subject.params});
}

}  // namespace

Comparison compare_profiles(const Profile& before, const Profile& after, double threshold) {
  const Pairing pairs = pair_devices(before.host, after.host);
  Comparison result{.stamp = Stamp::now(), .threshold = threshold, .changes = changes_between(before, after, pairs)};
  std::map<std::string, const Measurement*> unmatched;
  for (const Measurement& figure : after.measurements) unmatched.emplace(key_of(figure.subject), &figure);
  for (const Measurement& old : before.measurements) {
    Subject subject = old.subject;
    const bool is_paired =
        pairs.contains(subject.device) || before.host.find(subject.device) == nullptr || subject.device == "cpu";
    if (pairs.contains(subject.device)) subject.device = pairs.at(subject.device);
    if (const Value* peer = subject.params.find("peer");
        peer != nullptr && peer->is_text() && pairs.contains(peer->text()))
      subject.params.set("peer", pairs.at(peer->text()));
    if (const auto now = unmatched.extract(key_of(subject))) {
      result.ratios.push_back(ratio_of(old, *now.mapped(), threshold));
    } else {
      const std::string loss = loss_of(subject, is_paired, before, after);
      result.ratios.push_back({.subject = subject,
                               .verdict = loss.empty() ? Drift::only_old : Drift::lost,
                               .unit = old.unit,
                               .before = old.value,
                               .note = loss});
    }
  }
  for (const Measurement& now : after.measurements) {
    if (unmatched.erase(key_of(now.subject)) > 0)
      result.ratios.push_back(
          {.subject = now.subject, .verdict = Drift::only_new, .unit = now.unit, .after = now.value});
  }
  if (!before.unknown.is_null() || !after.unknown.is_null())
    result.warnings.emplace_back(
        "rows with names that this release does not know, as a later release writes, are left out");
  for (const FigureRatio& row : result.ratios) {
    if (row.verdict == Drift::slower || row.verdict == Drift::lost) ++result.regressions;
    if (row.verdict == Drift::other_method) add_once(result.warnings, row.subject.name + ": " + row.note);
  }
  return result;
}

}  // namespace rigfit
