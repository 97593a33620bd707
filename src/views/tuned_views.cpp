#include "views/tuned_views.hpp"

#include "base/fields.hpp"
#include "base/json.hpp"
#include "views/table.hpp"

namespace rigfit {
namespace {

constexpr const char* none_stored = "There are no tuned results.\n";

std::string pairs_of(const Value& table) {
  Strings pairs;
  for (const auto& [key, value] : table.members()) pairs.push_back(key + "=" + json_line(value));
  return pairs.empty() ? "-" : join(pairs, " ");
}

std::string details_of(const ListedResult& listed) {
  const TunedResult& result = listed.result;
  Table table("ll");
  const std::vector<Strings> rows = {{"id", listed.id},
                                     {"app", result.app},
                                     {"job", result.job},
                                     {"state", listed.state},
                                     {"hardware", pairs_of(encode(result.hardware))},
                                     {"back end", name_of(result.backend)},
                                     {"driver", result.driver},
                                     {"context", pairs_of(result.context)},
                                     {"values", pairs_of(result.values)},
                                     {"variables", pairs_of(encode(result.env))},
                                     {"evidence", result.evidence},
                                     {"created", result.stamp.created},
                                     {"file", listed.file}};
  for (const Strings& row : rows) {
    if (!row[1].empty()) table.add(row);
  }
  for (const Dependency& file : result.depends)
    table.add({"depends", file.is(DependencyKind::package) ? file.name + " " + file.hash : file.path});
  return table.text("");
}

}  // namespace

std::string tuned_table(const TunedList& list) {
  if (list.results.empty()) return none_stored;
  Table table("lllllll");
  table.add({"id", "app", "job", "device", "back end", "context", "state"});
  for (const auto& [result, id, state, file] : list.results)
    table.add(
        {id, result.app, result.job, result.hardware.name, name_of(result.backend), pairs_of(result.context), state});
  return table.text("");
}

std::string tuned_details(const TunedList& list) {
  Strings blocks;
  for (const ListedResult& listed : list.results) blocks.push_back(details_of(listed));
  return blocks.empty() ? none_stored : join(blocks, "\n");
}

}  // namespace rigfit
