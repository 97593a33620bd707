#pragma once

#include "tune/kernel/contents.hpp"

// The inputs that the gate makes up, for the buffers that a job fills at random.
namespace rigfit::tune {

// How one buffer is filled.
struct Draw {
  InputKind kind = InputKind::given;  // which leaves it as the job says
  double low = 0;
  double high = 0;
  uint64_t seed = 0;
  int64_t count = 0;  // in the reference. The pattern rests on this, so a padded buffer begins with the same elements.
  std::optional<uint64_t> tie_seed;  // replaces the zeros by minute numbers that differ
};

// The same buffer with values of that kind, unless its type or the job's own range allows none. `is_mild` asks for
// less extreme ones. An integer that may be an index never leaves its range.
std::optional<Draw> varied(const Argument& argument, Draw draw, InputKind kind, bool is_mild, bool may_be_index);

Bytes bytes_of(const Draw& draw, Number type, int64_t count);

// A small change to each element of a float buffer, as a share of its size.
struct Nudge {
  double share = 0;
  std::optional<uint64_t> seed;  // each moves by its own amount, of up to twice the share; otherwise all by the share
};
Bytes nudged(const Argument& argument, const Bytes& bytes, const Nudge& nudge);

}  // namespace rigfit::tune
