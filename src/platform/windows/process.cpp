#include "platform/process.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "platform/windows/launch.hpp"

namespace rigfit {

using namespace win32;

std::string Exit::describe() const {
  if (!status) return "an unknown status";
  const auto code = static_cast<unsigned>(*status);
  return code >> 28 == 0xc ? formatted("exception 0x{:08X}", code) : formatted("exit status {}", *status);
}

// The channel is the child's standard input, which can be written to as well.
bool Exit::was_told_to_stop() const { return status == static_cast<int>(STATUS_CONTROL_C_EXIT); }

Process::Process(const Strings& arguments, const EnvironmentChanges& environment)
    : job_(new_job(JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION)) {
  Pipe channel = two_way_pipe();
  Pipe output = two_way_pipe();
  try {
    process_ =
        launch({arguments, environment, "", {handle(channel.child), handle(output.child), handle(output.child)}, job_});
  } catch (const FailedStart& failure) {
    throw Error(Failure::machine, formatted("cannot start {}: {}", arguments.front(), failure.cause));
  }
  channel_ = std::move(channel.parent);
  output_ = std::move(output.parent);
}

void Process::send(std::string_view bytes) { write_all(channel_, bytes); }

bool Process::receive(double seconds, std::string& from_channel, std::string& output) {
  for (const double give_up = now_seconds() + seconds;; ::WaitForSingleObject(handle(process_), 1)) {
    // Asked first, so that its last words are read below. Its handles close before it has a status.
    const bool ended = has_ended();
    const bool heard = drain(channel_, from_channel);
    const bool printed = drain(output_, output);
    if (heard || printed || ended) return heard || printed;
    if (now_seconds() >= give_up) return true;
  }
}

bool Process::has_ended() const { return !process_.is_open() || exit_of(process_); }

Exit Process::stop() {
  if (!process_.is_open()) return exit_;
  channel_ = Descriptor();
  ::WaitForSingleObject(handle(process_), static_cast<DWORD>(grace_seconds_ * 1000));
  ::TerminateJobObject(handle(job_), 1);
  ::WaitForSingleObject(handle(process_), 500);
  exit_ = exit_of(process_).value_or(Exit{});
  process_ = Descriptor();
  return exit_;
}

// The job object already ties this process's life to its parent's.
ParentChannel::ParentChannel() : channel_(own(::GetStdHandle(STD_INPUT_HANDLE))) {
  if (::GetFileType(handle(channel_)) != FILE_TYPE_PIPE) exit_at_once(2);
  ::SetHandleInformation(handle(channel_), HANDLE_FLAG_INHERIT, 0);
  // A crash here is reported as data; a dialog or a debugger would hold the process.
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  ::SetUnhandledExceptionFilter(
      [](EXCEPTION_POINTERS* crash) -> LONG { exit_at_once(static_cast<int>(crash->ExceptionRecord->ExceptionCode)); });
}

std::optional<std::string> ParentChannel::read_line() const {
  std::string line;
  std::array<char, 4096> block;
  while (!line.ends_with('\n')) {  // the parent sends one line, then waits
    DWORD count = 0;
    if (!::ReadFile(handle(channel_), block.data(), static_cast<DWORD>(block.size()), &count, nullptr))
      return std::nullopt;
    line.append(block.data(), count);
  }
  return line;
}

void ParentChannel::send(std::string_view bytes) const { write_all(channel_, bytes); }

FailedStart exec_program(const Strings& arguments, const EnvironmentChanges& environment) {
  // Killing this process kills the program, as if they were one. What the program starts is left alone.
  const Descriptor job = new_job(JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK);
  ::SetConsoleCtrlHandler([](DWORD /*event*/) -> BOOL { return TRUE; }, TRUE);  // Ctrl-C is for the program
  try {
    const std::array streams = {::GetStdHandle(STD_INPUT_HANDLE), ::GetStdHandle(STD_OUTPUT_HANDLE),
                                ::GetStdHandle(STD_ERROR_HANDLE)};
    const Descriptor program = launch({arguments, environment, "", streams, job, 0});
    ::WaitForSingleObject(handle(program), INFINITE);
    std::exit(exit_of(program).value_or(Exit{}).status.value_or(1));
  } catch (const FailedStart& failure) {
    return failure;
  }
}

void exit_at_once(int status) {
  ::TerminateProcess(::GetCurrentProcess(), static_cast<UINT>(status));
  std::abort();
}

}  // namespace rigfit
