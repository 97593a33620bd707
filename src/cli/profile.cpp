#include "operations/profile.hpp"
#include "base/format.hpp"
#include "cli/command.hpp"
#include "views/profile_summary.hpp"

namespace rigfit::cli {
namespace {

struct ProfileArguments {
  operations::ProfileRequest request;
  bool verbose = false;
};

Options options_of(ProfileArguments& arguments) {
  return joined(options_of(arguments.request),
                {{"", "--verbose", &arguments.verbose, "", "Show every figure, also with many devices"}});
}

// False if one failed.
bool tell_of(const std::vector<operations::Save>& saves) {
  bool all_went_well = true;
  for (const auto& [path, failure] : saves) {
    print_to_error(printable(failure.empty() ? "Saved to " + path : "rigfit: " + failure) + "\n");
    all_went_well = all_went_well && failure.empty();
  }
  return all_went_well;
}

ExitCode answer_profile(ProfileArguments& arguments, Console& console) {
  operations::ProfileResult result;
  try {
    result = run(arguments.request, console);
  } catch (const Error& error) {
    if (!arguments.request.show || error.failure() != Failure::absent) throw;
    print_to_error("No saved profile fits this hardware and its drivers; run 'rigfit profile'.\n");
    return ExitCode::negative;
  }
  const Profile& profile = result.profile;
  if (console.wants_json()) console.warn_all(profile.notes);  // the summary has them
  console.show(profile, [&](const Profile& shown) { return profile_summary(shown, arguments.verbose); });
  const bool is_saved = tell_of(result.saves);
  if (profile.interrupted && !arguments.request.show) {
    print_to_error(formatted("Interrupted after {} figures.\n", profile.measurements.size()));
    return ExitCode::interrupted;
  }
  if (profile.measurements.empty()) print_to_error("rigfit: nothing could be measured\n");
  return is_saved && !profile.measurements.empty() ? ExitCode::done : ExitCode::machine_failed;
}

}  // namespace

Command profile_command(Console& console) {
  return make_command(
      "profile", "Measure this machine's devices, save the profile and summarise it", console,
      {console.json_option("Print the profile as JSON"), console.quiet_option(), console.redact_option()},
      answer_profile);
}

}  // namespace rigfit::cli
