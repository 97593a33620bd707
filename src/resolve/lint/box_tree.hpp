#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <tuple>
#include <vector>

namespace rigfit::lint {

// An axis and a place on it. The axes lie end to end, so that one span can bound those of several.
using Spot = std::pair<uint64_t, double>;

// A closed interval.
struct Span {
  Spot low;
  Spot high;

  bool operator==(const Span&) const = default;
  bool operator<(const Span& other) const { return std::tie(low, high) < std::tie(other.low, other.high); }
};

using Box = std::vector<Span>;

// It touches a box when each span of the box overlaps one of its own.
struct Probe {
  std::vector<Span> spans;  // sorted, and none inside another
  bool touches_all = false;

  [[nodiscard]] bool touches(const Box& box) const;
};

// A bounding-volume hierarchy over numbered items, each of which has any number of boxes.
class BoxTree {
 public:
  explicit BoxTree(std::vector<std::vector<Box>> boxes_by_item);

  // An item is found only from then on.
  void enable(size_t item);

  // The lowest item that has a box that the probe touches, and that passes the test.
  [[nodiscard]] std::optional<size_t> first(const Probe& probe, const std::function<bool(size_t)>& test) const;

 private:
  static constexpr size_t none = std::numeric_limits<size_t>::max();

  struct Node {
    Box bounds;            // around the enabled boxes below it
    size_t lowest = none;  // of their items
  };

  void search(size_t node, const Probe& probe, const std::function<bool(size_t)>& test, size_t& found) const;

  std::vector<Node> nodes_;     // the children of node i are 2i and 2i + 1, and the second half are leaves
  std::vector<size_t> leaves_;  // of each box, by item
  std::vector<size_t> starts_;  // of each item in `leaves_`
};

}  // namespace rigfit::lint
