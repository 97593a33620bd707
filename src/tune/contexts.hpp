#pragma once

#include <span>

#include "model/tuning.hpp"

// For a job that lists several contexts.
namespace rigfit::tune {

// Takes its [[contexts]] out of the document, in an order that keeps neighbours together. Empty when it has none.
std::vector<Value> take_contexts(Value& document);

// Among those with a winner. Null when there is none.
const Tuning* nearest_tuning(std::span<const Tuning> done, const Value& context);

// Where the winner changes from a context to its neighbour, unless the old one is within `margin` there.
std::vector<Crossover> crossovers_of(const std::vector<Tuning>& tunings, double margin);

}  // namespace rigfit::tune
