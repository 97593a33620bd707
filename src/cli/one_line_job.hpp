#pragma once

#include "cli/command.hpp"

// The form of `tune` that gives its job in flags.
namespace rigfit::cli {

struct OneLineJob {
  Strings parameters;
  Strings baseline;
  Strings contains;
  bool no_gate = false;
  Strings secrets;
  std::optional<std::string> metric;
  bool energy = false;
  std::optional<std::string> max_energy;
  std::optional<std::string> max_memory;
  std::optional<std::string> warmup;
  std::optional<std::string> goal;
  std::optional<std::string> timeout;
  std::optional<std::string> app;
  Strings command;
};

Options options_of(OneLineJob& flags);
std::optional<std::string> first_flag_given(OneLineJob& flags);

// The document that a job file would give. Throws InputError.
Value document_of(OneLineJob& flags);

}  // namespace rigfit::cli
