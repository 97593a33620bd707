#pragma once

#include "expr/reasoning.hpp"
#include "resolve/policy.hpp"

// What can be proved about where two entries match.
namespace rigfit::lint {

// The facts that a recipe's device fixes.
expr::PartialScope scope_of(const Entry& entry);

// Whether `wide` matches wherever `narrow` does.
bool matches_wherever(const Entry& wide, const Entry& narrow);

// Whether one device could match both.
bool may_meet(const Entry& a, const Entry& b);

}  // namespace rigfit::lint
