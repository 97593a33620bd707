#include "resolve/lint/setters.hpp"

#include <algorithm>

#include "resolve/lint/overlap.hpp"

namespace rigfit::lint {

bool is_all_or_nothing(const Entry& entry) { return entry.was_measured() && entry.assignments.size() > 1; }

SureSetters::SureSetters(const Policy& policy) : keys_(policy.keys.names().size()) {
  std::map<const Entry*, std::vector<Box>> boxes;
  for (const Entry& entry : policy.entries) {
    if (entry.level == Level::fallback) continue;
    boxes[&entry] = geometry_.match_boxes(entry);
    for (const KeyAssignment& assignment : entry.assignments)
      keys_[assignment.key].all.push_back(Setter{&entry, &assignment});
  }
  for (OfKey& key : keys_) {
    if (key.all.size() < 2) continue;
    const bool has_conflicts =
        std::any_of(key.all.begin(), key.all.end(), [](const Setter& one) { return is_all_or_nothing(*one.entry); });
    std::vector<std::vector<Box>> matches;
    std::vector<std::vector<Box>> conflicts;
    for (const Setter& setter : key.all) {
      matches.push_back(boxes.at(setter.entry));
      if (has_conflicts) conflicts.push_back(geometry_.conflict_boxes(*setter.entry, setter.assignment->value));
    }
    key.by_match.emplace(std::move(matches));
    if (has_conflicts) key.by_conflict.emplace(std::move(conflicts));
  }
}

void SureSetters::add(const Entry& entry) {
  for (const KeyAssignment& assignment : entry.assignments) {
    OfKey& key = keys_[assignment.key];
    const auto own =
        std::partition_point(key.all.begin(), key.all.end(), [&](const Setter& one) { return one.entry < &entry; });
    const auto item = static_cast<size_t>(own - key.all.begin());
    if (key.by_match) key.by_match->enable(item);
    if (key.by_conflict) key.by_conflict->enable(item);
  }
}

std::vector<std::optional<Setter>> SureSetters::rivals_of(const Entry& entry) {
  const Probe probe = geometry_.match_probe(entry);
  std::vector<std::optional<Setter>> rivals;
  for (const KeyAssignment& assignment : entry.assignments) {
    const OfKey& key = keys_[assignment.key];
    const auto is_wider = [&](size_t item) { return matches_wherever(*key.all[item].entry, entry); };
    const std::optional<size_t> item = key.by_match ? key.by_match->first(probe, is_wider) : std::nullopt;
    rivals.push_back(item ? std::optional(key.all[*item]) : std::nullopt);
  }
  return rivals;
}

bool SureSetters::may_conflict(const Entry& entry, const KeyAssignment& assignment) {
  const OfKey& key = keys_[assignment.key];
  const auto conflicts = [&](size_t item) {
    return !(key.all[item].assignment->value == assignment.value) && may_meet(*key.all[item].entry, entry);
  };
  return key.by_conflict && key.by_conflict->first(geometry_.conflict_probe(entry, assignment.value), conflicts);
}

}  // namespace rigfit::lint
