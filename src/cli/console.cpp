#include "cli/console.hpp"

#include <algorithm>
#include <cstdio>

#include "base/error.hpp"
#include "base/format.hpp"
#include "cli/command.hpp"
#include "platform/system.hpp"
#include "platform/terminal.hpp"
#include "worker/entry.hpp"

namespace rigfit::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(Failure::machine, "cannot write to standard output: " + last_os_error());
  }
}

void print_to_error(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

void warn(std::string_view message) { print_to_error("rigfit: warning: " + printable(message) + "\n"); }

WorkerSetup own_worker() {
  catch_interrupts(static_cast<int>(ExitCode::interrupted));
  Strings command = {own_program_path(), worker_argument};
  // An emulator, where the OS cannot start this program by itself.
  if (const auto launcher = environment_variable("RIGFIT_LAUNCHER"); launcher && !launcher->empty())
    command.insert(command.begin(), *launcher);
  return {command, was_interrupted};
}

ProgressBar::~ProgressBar() {
  if (drawn_) print_to_error(erase_line);
}

void ProgressBar::show(int64_t done, int64_t total, const std::string& doing) {
  constexpr int64_t cells = 20;
  const auto width = error_terminal_width();
  if (!width) return print_to_error(formatted("[{}/{}] {}\n", done, total, printable(doing)));
  const auto filled = static_cast<size_t>(cells * done / std::max<int64_t>(total, 1));
  const std::string line =
      formatted("[{:<{}}] {}/{} {}", std::string(filled, '#'), cells, done, total, printable(doing));
  print_to_error(formatted("{}{:.{}}", erase_line, line, *width - 1));  // a wrapped line could not be erased
  drawn_ = true;
}

}  // namespace rigfit::cli
