#pragma once

#include "resolve/lint/geometry.hpp"

namespace rigfit::lint {

struct Setter {
  const Entry* entry = nullptr;
  const KeyAssignment* assignment = nullptr;
};

// The entries so far that are sure to set their keys wherever they match. It is asked without going through them all.
class SureSetters {
 public:
  explicit SureSetters(const Policy& policy);

  void add(const Entry& entry);

  // For each of the entry's keys, the first setter that matches wherever the entry does.
  std::vector<std::optional<Setter>> rivals_of(const Entry& entry);

  // Whether a setter gives the key another value, on a device that the entry may match too.
  bool may_conflict(const Entry& entry, const KeyAssignment& assignment);

 private:
  struct OfKey {
    std::vector<Setter> all;  // sure or not, in the policy's order
    std::optional<BoxTree> by_match;
    std::optional<BoxTree> by_conflict;  // only where an entry will ask
  };

  Geometry geometry_;
  std::vector<OfKey> keys_;
};

// Such an entry is skipped whole when a higher one gives one of its keys another value.
bool is_all_or_nothing(const Entry& entry);

}  // namespace rigfit::lint
