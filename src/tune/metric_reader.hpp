#pragma once

#include "tune/execution.hpp"
#include "tune/job.hpp"
#include "tune/printed_number.hpp"
#include "tune/references.hpp"

namespace rigfit::tune {

// What a run shows of one figure, as it was printed or measured. Throws Failure::wrong_result when that is missing,
// not finite or ambiguous.
PrintedNumber read_metric(const Metric& metric, const Execution& run);

// Reads a job's figures, each in one unit throughout: the job's, or else the first that the program printed.
class MetricReader {
 public:
  MetricReader(const Job& job, References& references) : job_(job), references_(references) {}

  double metric(const Execution& run);
  std::optional<std::string> broken_limit(const Execution& run);

  [[nodiscard]] std::string unit();  // of the metric; empty if it is not known
  void forget_units();

 private:
  double in_one_unit(const Metric& metric, const Execution& run, const std::string& name);

  const Job& job_;
  References& references_;
};

}  // namespace rigfit::tune
