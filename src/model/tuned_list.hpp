#pragma once

#include "model/tuned.hpp"

namespace rigfit {

struct ListedResult {
  TunedResult result;
  std::string id;
  std::string state;  // "fresh", "removed", "for other hardware", or "stale: " and why
  std::string file;
};

struct TunedList {
  Stamp stamp;
  std::vector<ListedResult> results;
};

void describe(Fields& fields, ListedResult& listed);
void describe(Fields& fields, TunedList& list);

}  // namespace rigfit
