#pragma once

#include "model/tuned_list.hpp"
#include "operations/core/machine.hpp"

namespace rigfit::operations {

struct TunedRequest {
  Strings names;  // of results or apps; none lists all
  bool remove = false;
};

Options options_of(TunedRequest& request);
TunedList run(const TunedRequest& request, Session& session);

}  // namespace rigfit::operations
