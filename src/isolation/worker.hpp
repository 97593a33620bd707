#pragma once

#include <functional>
#include <string>

#include "base/value.hpp"
#include "platform/process.hpp"

namespace rigfit {

struct WorkerSetup {
  Strings command;                  // starts a process that serves one request
  std::function<bool()> cancelled;  // polled about every 50 ms, from any thread; may be empty
};

// Waits a moment for it. A signal to every process of a job may reach a child first, whose end is then no result.
bool is_cancelled_soon(const std::function<bool()>& cancelled);

// One request to a child process, and the messages that come back: a line of JSON each.
class Worker {
 public:
  enum class Outcome { message, timeout, crashed, cancelled };
  struct Reply {
    Outcome outcome;
    Value message;
    std::string reason;  // when there is no message
  };

  Worker(const WorkerSetup& setup, const Value& request, EnvironmentChanges environment = {});

  // For a child with processes of its own to kill: it is hung up on first, and killed only if it lingers.
  void let_clean_up() { process_.allow_grace(6); }

  void send(const Value& message);  // a further request, once the child has answered the last

  // After any outcome but `message` the child has been killed.
  Reply next(double timeout_seconds);

 private:
  Reply give_up(Outcome outcome, const std::string& reason);

  std::function<bool()> cancelled_;
  Process process_;
  std::string unread_;
  std::string output_;
};

using SendMessage = std::function<void(const Value&)>;

using ReceiveMessage = std::function<std::optional<Value>()>;  // empty once the parent has gone

// The child's side: reads the request, lets `serve` answer it, and exits.
[[noreturn]] void serve_request(
    const std::function<void(const Value& request, const SendMessage&, const ReceiveMessage&)>& serve);

}  // namespace rigfit
