#pragma once

#include "tune/execution.hpp"
#include "tune/job.hpp"

namespace rigfit::tune {

// A job's templates, filled for one configuration.
class CommandLine {
 public:
  CommandLine(const Job& job, const Value& config, int port);

  // Empty when it names a parameter that does not exist in this configuration.
  [[nodiscard]] std::optional<std::string> fill(const TextTemplate& text, bool for_regex = false) const;

  // An argument that names such a parameter is left out, and so is a flag just before a bare {parameter}.
  [[nodiscard]] Strings fill_all(const Templates& arguments) const;

  [[nodiscard]] Invocation invocation() const;
  [[nodiscard]] Strings output_paths() const;  // the job's `outputs`, and its gate's `file`

  // The tuned program's arguments and variables, with the parameters left as placeholders.
  [[nodiscard]] Strings argument_templates() const;
  [[nodiscard]] Strings prepare_templates() const;
  [[nodiscard]] std::map<std::string, std::string> variable_templates() const;

 private:
  [[nodiscard]] std::vector<const Extras*> extras() const;
  [[nodiscard]] Templates tuned_program() const;
  [[nodiscard]] std::map<std::string, TextTemplate> variables() const;
  [[nodiscard]] Templates present(const Templates& arguments) const;
  [[nodiscard]] std::string keeping_parameters(const TextTemplate& text) const;
  [[nodiscard]] Strings keeping_parameters(const Templates& arguments) const;

  const Job& job_;
  Value config_;
  Value values_;  // the context, the port and the configuration
};

}  // namespace rigfit::tune
