#include "resolve/lint/box_tree.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace rigfit::lint {
namespace {

// Spans are paired by their position. One without a partner bounds nothing any more.
void widen(Box& bounds, const Box& box) {
  bounds.resize(std::min(bounds.size(), box.size()));
  for (size_t i = 0; i < bounds.size(); ++i) {
    bounds[i].low = std::min(bounds[i].low, box[i].low);
    bounds[i].high = std::max(bounds[i].high, box[i].high);
  }
}

// Boxes with the same axes come together, so that the nodes' bounds stay tight.
bool comes_before(const Box& a, const Box& b) {
  if (a.size() != b.size()) return a.size() < b.size();
  const auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end(),
                                          [](const Span& x, const Span& y) { return x.low.first == y.low.first; });
  if (in_a != a.end()) return in_a->low < in_b->low;
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
}

}  // namespace

bool Probe::touches(const Box& box) const {
  return touches_all || std::all_of(box.begin(), box.end(), [&](const Span& wanted) {
           const auto next =
               std::partition_point(spans.begin(), spans.end(), [&](const Span& own) { return own.high < wanted.low; });
           return next != spans.end() && next->low <= wanted.high;
         });
}

BoxTree::BoxTree(std::vector<std::vector<Box>> boxes_by_item) : starts_{0} {
  std::vector<Box> boxes;
  for (std::vector<Box>& own : boxes_by_item) {
    std::move(own.begin(), own.end(), std::back_inserter(boxes));
    starts_.push_back(boxes.size());
  }
  std::vector<size_t> order(boxes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return comes_before(boxes[a], boxes[b]); });
  const size_t first_leaf = std::bit_ceil(boxes.size());
  nodes_.resize(2 * first_leaf);
  leaves_.resize(boxes.size());
  for (size_t rank = 0; rank < order.size(); ++rank) {
    leaves_[order[rank]] = first_leaf + rank;
    nodes_[first_leaf + rank].bounds = std::move(boxes[order[rank]]);
  }
}

void BoxTree::enable(size_t item) {
  for (size_t box = starts_[item]; box < starts_[item + 1]; ++box) {
    Node& leaf = nodes_[leaves_[box]];
    leaf.lowest = item;
    for (size_t above = leaves_[box] / 2; above > 0; above /= 2) {
      Node& node = nodes_[above];
      if (node.lowest == none) node.bounds = leaf.bounds;
      widen(node.bounds, leaf.bounds);
      node.lowest = std::min(node.lowest, item);
    }
  }
}

std::optional<size_t> BoxTree::first(const Probe& probe, const std::function<bool(size_t)>& test) const {
  size_t found = none;
  search(1, probe, test, found);
  return found != none ? std::optional(found) : std::nullopt;
}

void BoxTree::search(size_t node, const Probe& probe, const std::function<bool(size_t)>& test, size_t& found) const {
  if (nodes_[node].lowest >= found || !probe.touches(nodes_[node].bounds)) return;
  if (node >= nodes_.size() / 2) {
    if (test(nodes_[node].lowest)) found = nodes_[node].lowest;
    return;
  }
  const size_t earlier = nodes_[2 * node].lowest <= nodes_[2 * node + 1].lowest ? 2 * node : 2 * node + 1;
  search(earlier, probe, test, found);
  search(earlier ^ 1, probe, test, found);
}

}  // namespace rigfit::lint
