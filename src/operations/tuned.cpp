#include "operations/tuned.hpp"

#include "model/record_secrets.hpp"
#include "resolve/freshness.hpp"
#include "store/tuned_store.hpp"

namespace rigfit::operations {
namespace {

std::string state_of(const TunedResult& result, Freshness& freshness, const Host& host) {
  for (const Device& device : host.devices) {
    if (!result.hardware.difference_from(Hardware::of(host, device)).empty() || !host.can_use(device, result.backend))
      continue;
    const Strings changes = freshness.changes_anywhere(result, host, Facts(host, device, result.backend, {}));
    return changes.empty() ? "fresh" : "stale: " + join(changes, "; ");
  }
  return "for other hardware";
}

// Every name is checked before anything is removed.
std::vector<TunedResult> chosen_results(std::vector<TunedResult> results, const Strings& names) {
  Strings known;
  for (const TunedResult& result : results) {
    add_once(known, result.app);
    known.push_back(result.id());
  }
  for (const std::string& name : names) {
    if (!has(known, name)) throw InputError(0, unknown_name("app or result", name, known));
  }
  std::erase_if(results, [&](const TunedResult& result) {
    return !names.empty() && !has(names, result.app) && !has(names, result.id());
  });
  return results;
}

}  // namespace

Options options_of(TunedRequest& request) {
  return {{"names", "[NAME]", &request.names, "", "Results' ids or apps' names"}, {"remove", "", &request.remove}};
}

TunedList run(const TunedRequest& request, Session& session) {
  if (request.remove && request.names.empty()) throw InputError(0, "name the results or apps to remove");
  const std::string folder = required_store_folder();
  const TunedStore store(folder);
  Strings warnings;
  std::vector<TunedResult> all = store.list("", warnings);
  session.warn_all(warnings);
  const std::vector<TunedResult> results = chosen_results(std::move(all), request.names);

  // Not the saved host, since a job's constraints may read the free memory.
  const SharedMachine machine =
      request.remove || results.empty() ? nullptr : live_machine({}, session, "given results");
  Freshness freshness({}, FileHashes(folder, session.warner(), session.canceller()));
  TunedList list;
  list.stamp = Stamp::now();
  for (const TunedResult& stored : results) {
    if (request.remove) store.remove(stored);
    ListedResult& listed = list.results.emplace_back();
    listed.result = decoded<TunedResult>(without_secrets(encode(stored)));
    listed.id = stored.id();
    listed.state = request.remove ? "removed" : state_of(stored, freshness, machine->host);
    listed.file = store.path_of(stored);
  }
  return list;
}

}  // namespace rigfit::operations
