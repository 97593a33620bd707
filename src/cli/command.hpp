#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/cancelled.hpp"
#include "base/text.hpp"

// Commands describe their options as data. One file hands that to the parser, and help is made from the same text.
namespace rigfit::cli {

enum class ExitCode {
  done = 0,
  negative = 1,
  bad_usage = 2,
  machine_failed = 3,
  program_not_runnable = 126,
  program_not_found = 127,
  interrupted = 130
};

// Takes everything after "--".
inline constexpr const char* trailing_command = "-- COMMAND";

struct Option {
  enum class Takes { nothing, one, many };

  std::string name;  // "--out"; "FILE" or "[FILE]" for a positional argument; or `trailing_command`
  Takes takes;
  std::string placeholder;
  std::string help;
};

class Arguments {
 public:
  [[nodiscard]] bool has(const std::string& name) const { return !all(name).empty(); }
  [[nodiscard]] const Strings& all(const std::string& name) const { return values.at(name); }
  [[nodiscard]] std::optional<std::string> one(const std::string& name) const;
  [[nodiscard]] double seconds(const std::string& name, double fallback) const;

  std::map<std::string, Strings> values;  // has every option of the command
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<ExitCode(const Arguments&)> run;
};

// Parses and runs. Throws InputError on bad usage.
ExitCode dispatch(const std::vector<Command>& commands, const Strings& words);

Command profile_command();
Command probe_command();
Command doctor_command();
Command monitor_command();
Command select_command();
Command resolve_command();
Command exec_command();
Command trust_command();
Command check_command();
Command tuned_command();
Command tune_command();
Command promote_command();
Command export_command();
Command report_command();
Command compare_command();
Command occupancy_command();

}  // namespace rigfit::cli
