#pragma once

#include <map>
#include <set>

#include "expr/reasoning.hpp"
#include "resolve/lint/box_tree.hpp"
#include "resolve/policy.hpp"

namespace rigfit::lint {

// Turns entries into boxes and probes, so that a tree can pick the few pairs that are worth a proof. A probe may touch
// too many boxes, but never too few. All boxes must be made before the first probe.
class Geometry {
 public:
  // If `matches_wherever(wide, narrow)`, the probe of `narrow` touches a box of `wide`.
  std::vector<Box> match_boxes(const Entry& wide);
  Probe match_probe(const Entry& narrow);

  // If the entries `may_meet` and the values differ, the probe of one touches a box of the other.
  std::vector<Box> conflict_boxes(const Entry& entry, const Value& value);
  Probe conflict_probe(const Entry& entry, const Value& value);

 private:
  // What conditions compare with constants: a name, or a formula such as `m * n`.
  struct Subject {
    const expr::Node* node = nullptr;
    uint64_t number = 0;
    std::set<size_t> piece_lengths;  // of the texts that patterns look for in it
  };

  double place_of_text(const std::string& text);
  std::optional<double> place_of(const Value& value);
  Span span_of(const Demand& demand, const Value& choice);
  Subject* register_subject(const expr::Node& node);

  std::vector<Box> device_boxes(const Entry& entry);
  std::vector<Box> condition_boxes(const expr::Node& node);
  std::vector<Box> comparison_boxes(const expr::Bound& bound);
  std::vector<Box> pattern_boxes(const expr::Node& node);

  void add_condition(const expr::Node& node, Probe& probe);
  void add_scope(expr::PartialScope scope, Probe& probe);
  void add_value(const Subject& subject, const Value& value, Probe& probe);

  std::map<std::string, double, std::less<>> texts_;  // each has a number of its own
  std::map<std::string, Subject> subjects_;           // by their spelling
  std::map<expr::Slot, std::set<const Subject*>> readers_;
};

}  // namespace rigfit::lint
