#include "support/support.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/format.hpp"

namespace rigfit::test {

Folder::Folder() : root_(std::filesystem::canonical(std::filesystem::temp_directory_path()) / "rigfit test.XXXXXX") {
  if (::mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make a temporary folder");
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string Folder::write(const std::string& inside, std::string_view contents) const {
  std::filesystem::create_directories(parent_of(path(inside)));
  std::ofstream(path(inside), std::ios::binary) << contents;
  return path(inside);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string machine_file(const std::string& name) {
  return formatted("{}/tests/machines/{}.json", source_folder, name);
}

Session::Session() {
  variables = {{"RIGFIT_HOME", folder.path("home")},
               {"XDG_CONFIG_HOME", folder.path("config")},
               {"XDG_CONFIG_DIRS", folder.path("system-config")},
               {"RIGFIT_DEVICE_LOCK", ""},  // or tests that run together would wait for each other
               {"RIGFIT_CUDA_PATH", ""},
               {"OCL_ICD_VENDORS", folder.path("none")},
               {"VK_ICD_FILENAMES", folder.path("none.json")},
               {"LD_LIBRARY_PATH", standin_folder}};
}

void Session::use_machine(const std::string& name) {
  variables["STANDIN_MACHINE"] = name.starts_with('/') ? name : machine_file(name);
}

void Session::use_machine_text(const std::string& json) { use_machine(folder.write("machine.json", json)); }

void Session::use_standin_loaders() { variables["LD_LIBRARY_PATH"] = formatted("{0}:{0}/loaders", standin_folder); }

void Session::use_real_drivers() {
  variables.erase("OCL_ICD_VENDORS");
  variables.erase("VK_ICD_FILENAMES");
}

Strings Session::wrapped(const Strings& command) const {
  Strings all = {"env", "-C", working_folder};
  for (const char* mask : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                           "HSA_OVERRIDE_GFX_VERSION"}) {
    all.insert(all.end(), {"-u", mask});
  }
  for (const auto& [name, value] : variables) all.push_back(formatted("{}={}", name, value));
  all.insert(all.end(), command.begin(), command.end());
  return all;
}

Outcome Session::rigfit(const Strings& arguments) const {
  Strings command = {program_path};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run(command);
}

Outcome Session::run(const Strings& command, const std::string& cue, int signal) const {
  const std::string out = folder.write(".stdout", "");
  const std::string err = folder.write(".stderr", "");
  Strings words = wrapped(command);
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  const pid_t child = ::fork();
  if (child == 0) {
    ::dup2(::open(out.c_str(), O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    ::dup2(::open(err.c_str(), O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    ::execvp(pointers[0], pointers.data());
    ::_exit(127);
  }
  int status = 0;
  for (bool waiting = signal != 0; ::waitpid(child, &status, waiting ? WNOHANG : 0) != child; ::usleep(2000)) {
    if (waiting && contains(read_file(err), cue)) waiting = ::kill(child, signal) != 0;
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 1000 + WTERMSIG(status), read_file(out), read_file(err)};
}

}  // namespace rigfit::test
