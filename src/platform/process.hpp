#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "platform/descriptor.hpp"

namespace rigfit {

// Changes to the parent's variables; an empty optional unsets one.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

inline constexpr int parent_channel_number = 3;  // in the child

struct Exit {
  std::optional<int> status;
  std::optional<int> signal;  // both are empty when it could not be learned

  [[nodiscard]] std::string describe() const;
  // By SIGINT, SIGTERM or SIGHUP, or as a shell reports one of those.
  [[nodiscard]] bool was_told_to_stop() const;
};

// A child in its own process group or job object, with a private two-way channel and its output captured.
// The whole group is killed when this object goes.
class Process {
 public:
  Process(const Strings& arguments, const EnvironmentChanges& environment);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { stop(); }

  void send(std::string_view bytes);

  // Waits up to `seconds` for news, and appends it. Returns false once the child has closed its channel or ended.
  bool receive(double seconds, std::string& from_channel, std::string& output);

  // Kills the group, then waits only briefly: a process stuck inside a driver does not die.
  Exit stop();

  // From now on `stop` first closes the channel, and gives the child this long to end by itself.
  void allow_grace(double seconds) { grace_seconds_ = seconds; }

 private:
  [[nodiscard]] bool has_ended() const;

  int id_ = 0;
  double grace_seconds_ = 0;
  Descriptor channel_;
  Descriptor output_;
  Descriptor process_;  // these two on Windows
  Descriptor job_;
  Exit exit_;
};

// The child's side of a Process.
class ParentChannel {
 public:
  ParentChannel();  // also ties this process's life to its parent's
  [[nodiscard]] std::optional<std::string> read_line() const;
  void send(std::string_view bytes) const;

 private:
  Descriptor channel_;
};

struct FailedStart {
  bool not_found;
  std::string cause;
};

// Replaces this process with a program, looked up on the PATH that the program will have. Returns only on failure.
// Windows cannot do that, so there this process waits, and exits with the program's status.
FailedStart exec_program(const Strings& arguments, const EnvironmentChanges& environment);

// Skips exit handlers, where drivers are known to hang.
[[noreturn]] void exit_at_once(int status);

}  // namespace rigfit
