#include "platform/supervised.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "platform/windows/launch.hpp"
// These need windows.h first.
#include <winsock2.h>

namespace rigfit {
namespace {

using namespace win32;

// Nothing can leave it, so it holds every descendant.
const Descriptor& trial_job() {
  static const Descriptor job = new_job(JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION);
  return job;
}

}  // namespace

void become_supervisor() { trial_job(); }

bool supervisor_was_told_to_stop() { return false; }

bool parent_has_gone() {
  return !::PeekNamedPipe(::GetStdHandle(STD_INPUT_HANDLE), nullptr, 0, nullptr, nullptr, nullptr);
}

void kill_descendants() {
  ::TerminateJobObject(handle(trial_job()), 1);
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION count{};
  for (const double give_up = now_seconds() + 5; now_seconds() < give_up; ::Sleep(1)) {
    if (!::QueryInformationJobObject(handle(trial_job()), JobObjectBasicAccountingInformation, &count, sizeof count,
                                     nullptr) ||
        count.ActiveProcesses == 0)
      return;
  }
}

double cpu_seconds_of_ended_descendants() {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION count{};
  ::QueryInformationJobObject(handle(trial_job()), JobObjectBasicAccountingInformation, &count, sizeof count, nullptr);
  return static_cast<double>(count.TotalUserTime.QuadPart + count.TotalKernelTime.QuadPart) * 1e-7;
}

int64_t peak_memory_of_ended_descendants() {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  ::QueryInformationJobObject(handle(trial_job()), JobObjectExtendedLimitInformation, &limits, sizeof limits, nullptr);
  return static_cast<int64_t>(limits.PeakProcessMemoryUsed);
}

int free_loopback_port() {
  WSADATA library{};
  ::WSAStartup(MAKEWORD(2, 2), &library);
  const SOCKET socket = ::socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET};
  address.sin_addr.s_addr = ::htonl(INADDR_LOOPBACK);
  int size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const bool bound = ::bind(socket, generic, size) == 0 && ::getsockname(socket, generic, &size) == 0;
  const std::string cause = last_os_error();
  ::closesocket(socket);
  ::WSACleanup();
  if (!bound) throw Error(Failure::machine, "cannot find a free port: " + cause);
  return ::ntohs(address.sin_port);
}

Supervised::Supervised(const Strings& arguments, const EnvironmentChanges& environment, const std::string& folder,
                       const std::string& input_file) {
  Pipe out = two_way_pipe();
  Pipe err = two_way_pipe();
  const Descriptor input = open_file(input_file, GENERIC_READ);
  started = now_seconds();
  try {
    // On the supervisor's hidden console, since making another would count as the program's time.
    ending_ = launch({arguments,
                      environment,
                      folder,
                      {handle(input), handle(out.child), handle(err.child)},
                      trial_job(),
                      CREATE_NEW_PROCESS_GROUP});
  } catch (const FailedStart& failure) {
    throw Error(Failure::absent, formatted("cannot run {}: {}", arguments.front(), failure.cause));
  }
  pipes_ = {std::move(out.parent), std::move(err.parent)};
}

bool Supervised::drain(size_t stream) {
  std::string block;
  if (!win32::drain(pipes_[stream], block)) return false;
  output[stream].append(block);
  return true;
}

// An end wakes this at once. Output does not, so the pipes are large and are looked at every few milliseconds.
void Supervised::watch(const std::vector<Supervised*>& programs, double seconds) {
  std::vector<HANDLE> running;
  for (const Supervised* program : programs) {
    if (!program->exit) running.push_back(handle(program->ending_));
  }
  const auto milliseconds = static_cast<DWORD>(std::clamp(seconds * 1000, 0.0, 5.0));
  if (running.empty()) ::Sleep(milliseconds);
  if (!running.empty())
    ::WaitForMultipleObjects(static_cast<DWORD>(running.size()), running.data(), FALSE, milliseconds);
  for (Supervised* program : programs) {
    if (!program->exit) {
      program->exit = exit_of(program->ending_);
      if (program->exit) program->ended = now_seconds();
    }
    // All that a pipe can hold; but a child that it left behind may write for ever.
    for (const size_t stream : {0, 1}) {
      for (int blocks = 32; blocks > 0 && program->drain(stream); --blocks) {
      }
    }
  }
}

}  // namespace rigfit
