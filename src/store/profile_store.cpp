#include "store/profile_store.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "model/recommend.hpp"
#include "platform/files.hpp"
#include "platform/locks.hpp"
#include "platform/native.hpp"
#include "store/damage.hpp"
#include "store/store_folder.hpp"

namespace rigfit {
namespace {

template <class Row>
bool covers(const std::vector<Row>& rows, const Subject& subject, bool with_params) {
  return std::any_of(rows.begin(), rows.end(), [&](const Row& row) {
    return row.subject.device == subject.device && row.subject.backend == subject.backend &&
           row.subject.name == subject.name && (!with_params || row.subject.params == subject.params);
  });
}

bool has_clean_figure(const Profile& profile, const Subject& subject) {
  return std::any_of(profile.measurements.begin(), profile.measurements.end(),
                     [&](const Measurement& figure) { return figure.subject == subject && figure.flags.empty(); });
}

// A mask hides a device from one run only, so its figures stay, with the record that they were measured under.
void keep_unseen_devices(const Profile& saved, Host& host) {
  for (const Measurement& figure : saved.measurements) {
    const Backend backend = figure.subject.backend;
    const Device* then = saved.host.find(figure.subject.device);
    if (then == nullptr || !then->apis.contains(backend)) continue;
    if (host.find(then->id) == nullptr) {
      const auto took_its_place = [&](const Device& other) {
        return !other.pci_address.empty() && other.pci_address == then->pci_address;
      };
      if (std::any_of(host.devices.begin(), host.devices.end(), took_its_place)) continue;
      host.devices.push_back(*then);
      host.devices.back().apis.clear();
    }
    for (Device& device : host.devices) {
      if (device.id != then->id) continue;
      DeviceApi unseen{.status = Status::hidden, .reason = "not seen by the latest probe"};
      DeviceApi& api = device.apis.try_emplace(backend, unseen).first->second;
      if (api.status != Status::ok) api.driver_version = saved.host.driver_version(*then, backend);
    }
  }
}

// A run under a narrower affinity mask or quota that leaves the CPU alone must not outdate the CPU's figures.
Host with_measured_cpu(const Profile& run, const std::string& saved_path) {
  Host host = run.host;
  const auto is_of_cpu = [](const Measurement& figure) { return figure.subject.backend == Backend::cpu; };
  if (!path_exists(saved_path) || std::any_of(run.measurements.begin(), run.measurements.end(), is_of_cpu)) return host;
  for (Device& device : host.devices) {
    if (device.kind == DeviceKind::cpu) device = load_profile(saved_path).host.cpu();
  }
  return host;
}

}  // namespace

std::optional<std::string> change_since(const Host& then, const Host& now, const std::string& device, Backend backend) {
  const Device* before = then.find(device);
  const Device* after = now.find(device);
  if (before == nullptr || after == nullptr) return "the device is gone";
  if (!now.can_use(*after, backend)) return std::nullopt;  // nothing to compare with
  if (before->compute_units && after->compute_units && before->compute_units != after->compute_units) {
    return formatted("the usable compute units changed from {} to {}", *before->compute_units, *after->compute_units);
  }
  const std::string old_driver = then.driver_version(*before, backend);
  const std::string new_driver = now.driver_version(*after, backend);
  if (old_driver != new_driver) return formatted("the driver changed from {} to {}", old_driver, new_driver);
  return std::nullopt;
}

std::string ProfileStore::path_for(const Host& host) const {
  // The fingerprint knows only models, and a cluster's nodes may share both those and a home folder.
  const std::string installation = short_digest(installation_id()).substr(0, 6);
  return formatted("{}/profiles/{}-{}.json", folder_, host.fingerprint, installation);
}

std::optional<Profile> ProfileStore::load(const Host& host) const {
  if (is_absent(path_for(host))) return std::nullopt;
  const Profile saved = load_profile(path_for(host));
  Profile current{.stamp = saved.stamp, .host = host};
  keep_unseen_devices(saved, current.host);
  const auto change = [&](const Subject& subject) {
    return change_since(saved.host, current.host, subject.device, subject.backend);
  };
  for (const Measurement& figure : saved.measurements) {
    if (const auto what = change(figure.subject)) {
      add_once(current.notes, formatted("the saved {} figures of {} are out of date: {}",
                                        name_of(figure.subject.backend), figure.subject.device, *what));
    } else {
      current.measurements.push_back(figure);
    }
  }
  for (const Skip& skip : saved.skipped) {
    if (!change(skip.subject)) current.skipped.push_back(skip);
  }
  for (const FigureHistory& history : saved.history) {
    if (!change(history.subject)) current.history.push_back(history);
  }
  for (const auto& [device, sensors] : saved.sensors) {
    if (current.host.find(device) != nullptr) current.sensors[device] = sensors;
  }
  current.recommendation = recommend(current);
  return current;
}

void ProfileStore::add(const Profile& run, Strings& warnings) const {
  const std::string path = path_for(run.host);
  create_store_part(folder_, "profiles");
  const FileLock lock(folder_ + "/profiles/.lock");
  set_aside_if_damaged(
      path, [&] { load_profile(path); }, warnings);
  Profile merged = run;
  const Profile saved = load(with_measured_cpu(run, path)).value_or(Profile{.host = run.host});
  std::vector<Skip> wrong = run.skipped;
  std::erase_if(wrong, [](const Skip& skip) { return !skip.reason.starts_with(Skip::wrong_result); });
  merged.host = saved.host;
  merged.sensors.insert(saved.sensors.begin(), saved.sensors.end());  // keeps this run's
  merged.history = saved.history;
  for (const Measurement& figure : run.measurements) remember(figure, merged.history);
  std::erase_if(merged.measurements, [&](const Measurement& figure) {
    return !figure.flags.empty() && has_clean_figure(saved, figure.subject);
  });
  const std::vector<Measurement> taken = merged.measurements;
  for (const Measurement& figure : saved.measurements) {
    Subject whole_sweep = figure.subject;
    whole_sweep.params = Value::Object{};
    if (!covers(taken, figure.subject, true) && !covers(wrong, figure.subject, true) &&
        !covers(wrong, whole_sweep, true))
      merged.measurements.push_back(figure);
  }
  for (const Skip& skip : saved.skipped) {
    if (!covers(run.skipped, skip.subject, false)) merged.skipped.push_back(skip);
  }
  std::erase_if(merged.skipped, [&](const Skip& skip) {
    return covers(merged.measurements, skip.subject, !skip.subject.params.members().empty());
  });
  merged.recommendation = recommend(merged);
  save_atomically(path, json_document(encode(merged)));
}

std::vector<Measurement> saved_measurements(const Host& host, Strings& warnings) {
  try {
    const auto folder = store_folder();
    if (auto saved = folder ? ProfileStore(*folder).load(host) : std::nullopt) return std::move(saved->measurements);
  } catch (const InputError& error) {
    warnings.push_back(formatted("{}; the saved profile is ignored", error.what()));
  }
  return {};
}

std::vector<FigureHistory> saved_history(const std::optional<std::string>& folder, const Host& host) {
  try {
    if (auto saved = folder ? ProfileStore(*folder).load(host) : std::nullopt) return std::move(saved->history);
  } catch (const InputError&) {
    return {};  // saving the run tells of the damage
  }
  return {};
}

}  // namespace rigfit
