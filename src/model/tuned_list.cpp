#include "model/tuned_list.hpp"

#include "base/fields.hpp"

namespace rigfit {

void describe(Fields& fields, ListedResult& listed) {
  describe(fields, listed.result);
  fields.required("id", listed.id);
  fields.required("state", listed.state).about("fresh, removed, for other hardware, or stale: and why");
  fields.required("file", listed.file);
}

void describe(Fields& fields, TunedList& list) {
  describe_header(fields, "rigfit.tuned_list", 1, list.stamp);
  fields.required("results", list.results);
}

}  // namespace rigfit
