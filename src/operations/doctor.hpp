#pragma once

#include "operations/core/machine.hpp"
#include "probe/doctor.hpp"

namespace rigfit::operations {

struct DoctorRequest {
  HostChoice host;
};

struct Diagnosis {
  Stamp stamp;
  std::vector<Problem> problems;
};

struct DoctorResult {
  Diagnosis diagnosis;
  Host host;
};

Options options_of(DoctorRequest& request);
void describe(Fields& fields, Diagnosis& diagnosis);

// Never from the saved host, which may be what has gone wrong.
DoctorResult run(const DoctorRequest& request, Session& session);

}  // namespace rigfit::operations
