#include "expr/reasoning.hpp"

#include <algorithm>
#include <array>

#include "expr/operations.hpp"

// The proofs follow the conditions' structure: they take `and`, `or` and `not` apart, and then compare ranges or
// patterns, or try each value that a premise leaves. That is sound but not complete, which suits a linter.
namespace rigfit::expr {
namespace {

bool same(const Node& a, const Node& b) {
  return a.op == b.op && a.slot == b.slot && a.constant == b.constant &&
         std::equal(a.operands.begin(), a.operands.end(), b.operands.begin(), b.operands.end(), same);
}

// When the premise leaves a name only a few values, the other condition is simply tried on each.
bool decides(const Node& premise, const Node& other, bool outcome) {
  const auto bound = as_bound(premise);
  if (!bound || bound->subject->op != Op::name ||
      (bound->op != Op::equal && (bound->op != Op::in || !bound->limit.is_array())))
    return false;
  const Value::Array choices = bound->op == Op::equal ? Value::Array{bound->limit} : bound->limit.items();
  return std::all_of(choices.begin(), choices.end(), [&](const Value& choice) {
    PartialScope scope;
    scope.known = {{bound->subject->slot, choice}};
    return scope.truth_of(other) == outcome;
  });
}

bool ranges_nest(const Node& inner, const Node& outer) {
  const auto a = as_bound(inner);
  const auto b = as_bound(outer);
  if (!a || !b || !a->is_range() || !b->is_range() || !same(*a->subject, *b->subject) || a->is_lower() != b->is_lower())
    return false;
  return b->admits(a->limit) || (a->limit == b->limit && !a->admits(a->limit));
}

bool ranges_exclude(const Node& one, const Node& other) {
  const auto a = as_bound(one);
  const auto b = as_bound(other);
  return a && b && a->is_range() && b->is_range() && same(*a->subject, *b->subject) && a->is_lower() != b->is_lower() &&
         !(a->admits(b->limit) && b->admits(a->limit));
}

// model('RTX 4060 Ti') implies model('RTX 4060'), and glob(op, 'a.b.*') implies glob(op, 'a.*').
bool patterns_nest(const Node& inner, const Node& outer) {
  if (inner.op != outer.op || (inner.op != Op::model && inner.op != Op::glob) ||
      !same(inner.operands[0], outer.operands[0]))
    return false;
  return std::all_of(inner.operands.begin() + 1, inner.operands.end(), [&](const Node& narrow) {
    return std::any_of(outer.operands.begin() + 1, outer.operands.end(), [&](const Node& wide) {
      if (!narrow.constant.is_text() || !wide.constant.is_text()) return false;
      if (inner.op == Op::model) return contains(narrow.constant.text(), wide.constant.text());
      return !contains(wide.constant.text(), "?") && glob_match(wide.constant.text(), narrow.constant.text());
    });
  });
}

}  // namespace

bool Bound::admits(const Value& value) const { return compare(op, value, limit); }

std::optional<Bound> as_bound(const Node& node) {
  if (!is_comparison(node.op)) return std::nullopt;
  PartialScope nothing;
  Value scratch;
  for (const size_t side : {1, 0}) {
    if (!nothing.truth_of(node.operands[side]).has_value() || (side == 0 && node.op >= Op::in)) continue;
    constexpr std::array mirrored = {Op::greater,    Op::greater_equal, Op::less,
                                     Op::less_equal, Op::equal,         Op::not_equal};
    const Op op = side == 1 ? node.op : mirrored[static_cast<size_t>(node.op) - static_cast<size_t>(Op::less)];
    return Bound{&node.operands[1 - side], op, evaluate(node.operands[side], nothing, scratch)};
  }
  return std::nullopt;
}

const Value& PartialScope::at(Slot slot) {
  static const Value unknown;
  for (const auto& [candidate, value] : known) {
    if (candidate == slot) return value;
  }
  return unknown;
}

Value PartialScope::value_of(const Node& node) {
  try {
    Value scratch;
    return evaluate(node, *this, scratch);
  } catch (const Fault&) {
    return {};
  }
}

std::optional<bool> PartialScope::truth_of(const Node& node) {
  try {
    Value scratch;
    const Value& result = evaluate(node, *this, scratch);
    return result.is_null() ? std::nullopt : std::optional(is_truthy(result));
  } catch (const Fault&) {
    return std::nullopt;
  }
}

bool implies(const Node& premise, const Node& conclusion) {
  const auto& premises = premise.operands;
  const auto& conclusions = conclusion.operands;
  const auto follows = [&](const Node& part) { return implies(premise, part); };
  const auto suffices = [&](const Node& part) { return implies(part, conclusion); };
  if (conclusion.op == Op::constant) return is_truthy(conclusion.constant);
  if (conclusion.op == Op::all) return std::all_of(conclusions.begin(), conclusions.end(), follows);
  if (premise.op == Op::any) return std::all_of(premises.begin(), premises.end(), suffices);
  if (same(premise, conclusion)) return true;
  if (premise.op == Op::all) return std::any_of(premises.begin(), premises.end(), suffices);
  if (conclusion.op == Op::any) return std::any_of(conclusions.begin(), conclusions.end(), follows);
  return patterns_nest(premise, conclusion) || ranges_nest(premise, conclusion) || decides(premise, conclusion, true);
}

bool is_contradiction(const Node& condition) {
  const auto& parts = condition.operands;
  if (PartialScope().truth_of(condition) == false) return true;
  if (condition.op == Op::any) return std::all_of(parts.begin(), parts.end(), is_contradiction);
  if (condition.op != Op::all) return false;
  return std::any_of(parts.begin(), parts.end(), [&](const Node& part) {
    return is_contradiction(part) || std::any_of(parts.begin(), parts.end(), [&](const Node& other) {
             return decides(part, other, false) || ranges_exclude(part, other) ||
                    (other.op == Op::logical_not && implies(part, other.operands[0]));
           });
  });
}

}  // namespace rigfit::expr
