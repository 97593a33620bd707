#include "operations/doctor.hpp"

namespace rigfit::operations {

Options options_of(DoctorRequest& request) { return options_of(request.host); }

void describe(Fields& fields, Diagnosis& diagnosis) {
  describe_header(fields, "rigfit.diagnosis", 1, diagnosis.stamp);
  fields.required("problems", diagnosis.problems);
}

DoctorResult run(const DoctorRequest& request, Session& session) {
  HostChoice choice = request.host;
  choice.fresh = true;
  DoctorResult result;
  result.host = find_machine(choice, session)->host;
  result.diagnosis.stamp = Stamp::now();
  result.diagnosis.problems = diagnose(result.host);
  session.redaction->learn(result.host);
  return result;
}

}  // namespace rigfit::operations
