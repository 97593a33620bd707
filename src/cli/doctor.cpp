#include "operations/doctor.hpp"
#include "cli/command.hpp"
#include "views/host_summary.hpp"

namespace rigfit::cli {
namespace {

ExitCode answer_doctor(operations::DoctorRequest& request, Console& console) {
  const operations::DoctorResult result = run(request, console);
  console.show(result.diagnosis, [&](const operations::Diagnosis& shown) {
    return problems_summary((*console.redaction)(result.host), shown.problems);
  });
  return result.diagnosis.problems.empty() ? ExitCode::done : ExitCode::negative;
}

}  // namespace

Command doctor_command(Console& console) {
  return make_command("doctor", "Name each problem of this machine, with its evidence and fix", console,
                      {console.json_option(), console.redact_option()}, answer_doctor);
}

}  // namespace rigfit::cli
