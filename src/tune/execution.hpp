#pragma once

#include <map>

#include "isolation/worker.hpp"
#include "model/device.hpp"
#include "tune/output_files.hpp"

// One run of a trial's programs, under a supervisor: nothing survives it, even when rigfit itself is killed.
namespace rigfit::tune {

struct Invocation {
  Strings run;
  std::map<std::string, std::string> env;
  std::string folder;
  std::string input_file = "/dev/null";
  double timeout = 60;

  // A server that runs meanwhile. It is ready when its output matches, or when a command succeeds.
  Strings server;
  std::string ready_pattern;
  Strings ready_command;
  double ready_timeout = 60;

  Strings followed;  // patterns whose last match is wanted, even from the part of a long output that is cut

  std::optional<Device> metered;  // whose energy is counted while `run` runs
  OutputFiles::Kept kept;         // the user's files, to put back if rigfit is gone
};

// The lines of a followed pattern's last match, in each stream that was cut.
struct Excerpt {
  std::string pattern;
  std::string out;
  std::string err;
};

struct Execution {
  std::string failure;  // empty when the program ended with status 0
  bool timed_out = false;
  bool has_started = false;       // `run` itself, and not only its server
  bool was_told_to_stop = false;  // by a signal from outside, which says nothing of the configuration
  std::string hash_if_cut;        // of standard output, when that was too long to keep whole
  bool err_was_cut = false;
  std::vector<Excerpt> excerpts;
  bool was_suspended = false;  // so its times say nothing of the configuration either
  int64_t peak_memory_bytes = 0;
  double seconds = 0;
  double crowding = 0;  // other programs' share of the CPUs, if they left it too little; otherwise 0
  std::optional<double> joules;
  std::string why_no_joules;
  std::string out;
  std::string err;
  std::string server_output;
};

void describe(Fields& fields, Invocation& invocation);
void describe(Fields& fields, Excerpt& excerpt);
void describe(Fields& fields, Execution& execution);

// Throws Cancelled.
Execution execute(const Invocation& invocation, const WorkerSetup& supervisor);

// The worker's side.
void serve_execution(const Value& request, const SendMessage& send);

}  // namespace rigfit::tune
