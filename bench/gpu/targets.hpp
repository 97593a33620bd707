#pragma once

#include "scorecard.hpp"

namespace rigfit {

// Holds the card to its own ceilings and advertised cache, and to what is published of cards of its kind.
void check_targets(const Card& card);

}  // namespace rigfit
