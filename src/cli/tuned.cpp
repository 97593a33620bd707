#include <algorithm>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "cli/console.hpp"
#include "cli/host_options.hpp"
#include "cli/redaction.hpp"
#include "model/record_secrets.hpp"
#include "platform/terminal.hpp"
#include "resolve/freshness.hpp"
#include "store/store_folder.hpp"
#include "store/tuned_store.hpp"
#include "views/table.hpp"

namespace rigfit::cli {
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

std::string pairs_of(const Value& table) {
  Strings pairs;
  for (const auto& [key, value] : table.members()) pairs.push_back(key + "=" + json_line(value));
  return pairs.empty() ? "-" : join(pairs, " ");
}

std::string details_of(const TunedResult& result, const std::string& id, const std::string& state,
                       const std::string& path) {
  Table table("ll");
  const std::vector<Strings> rows = {{"id", id},
                                     {"app", result.app},
                                     {"job", result.job},
                                     {"state", state},
                                     {"hardware", pairs_of(encode(result.hardware))},
                                     {"back end", name_of(result.backend)},
                                     {"driver", result.driver},
                                     {"context", pairs_of(result.context)},
                                     {"values", pairs_of(result.values)},
                                     {"variables", pairs_of(encode(result.env))},
                                     {"evidence", result.evidence},
                                     {"created", result.stamp.created},
                                     {"file", path}};
  for (const Strings& row : rows) {
    if (!row[1].empty()) table.add(row);
  }
  for (const Dependency& file : result.depends)
    table.add({"depends", file.is(DependencyKind::package) ? file.name + " " + file.hash : file.path});
  return table.text("");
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

ExitCode run(const Arguments& arguments) {
  const std::string action = *arguments.one("ACTION");
  const Strings& names = arguments.all("[NAME]");
  if (const Strings actions = {"list", "show", "remove"}; !has(actions, action))
    throw InputError(0, unknown_name("action", action, actions));
  if (action != "list" && names.empty())
    throw InputError(0, formatted("'tuned {}' needs a result's id or an app's name", action));
  const auto folder = store_folder();
  if (!folder) throw Error(Failure::machine, "there is no store, as neither RIGFIT_HOME nor HOME is set");
  const TunedStore store(*folder);
  Strings warnings;
  std::vector<TunedResult> all = store.list("", warnings);
  for (const std::string& warning : warnings) warn(warning);
  const std::vector<TunedResult> results = chosen_results(std::move(all), names);

  const Host host = action == "remove" || results.empty() ? Host{} : this_host();
  Value records = Value::Array{};
  Table table("lllllll");
  table.add({"id", "app", "job", "device", "back end", "context", "state"});
  Strings details;
  Freshness freshness({}, FileHashes(folder, warn, was_interrupted));
  for (const TunedResult& stored : results) {
    if (action == "remove") store.remove(stored);
    const std::string state = action == "remove" ? "removed" : state_of(stored, freshness, host);
    const auto result = decoded<TunedResult>(without_secrets(encode(stored)));
    table.add({stored.id(), result.app, result.job, result.hardware.name, name_of(result.backend),
               pairs_of(result.context), state});
    details.push_back(details_of(result, stored.id(), state, store.path_of(stored)));
    Value& record = records.items().emplace_back(encode(result));
    record.set("id", stored.id());
    record.set("state", state);
  }
  Redaction(arguments).print(record_of("rigfit.tuned_list", "results", records),
                             results.empty()    ? "There are no tuned results.\n"
                             : action == "show" ? join(details, "\n")
                                                : table.text(""));
  return ExitCode::done;
}

}  // namespace

Command tuned_command() {
  using Takes = Option::Takes;
  return {"tuned",
          "List, show or remove this machine's tuned results",
          {{"ACTION", Takes::one, "", "list, show or remove"},
           {"[NAME]", Takes::many, "", "Results' ids or apps' names"},
           {"--json", Takes::nothing, "", "Print the results as JSON"},
           redact_option()},
          run};
}

}  // namespace rigfit::cli
