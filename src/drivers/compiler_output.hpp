#pragma once

#include <map>
#include <string>

#include "base/cleanup.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

// What NVRTC and hiprtc share.
namespace rigfit {

struct Compilation {
  std::string log;
  std::string image;   // empty when it failed
  std::string symbol;  // of the entry, where one was named
  std::string ptx;
};

// Headers that are in no folder: their texts by name.
using HeaderTexts = std::map<std::string, std::string>;

// Each output comes through a pair of calls.
template <class Program>
std::string compiler_output(Program program, int (*size_of)(Program, size_t*), int (*read)(Program, char*)) {
  size_t size = 0;
  int status = size_of(program, &size);
  std::string bytes(status == 0 ? size : 0, '\0');
  if (!bytes.empty()) status = read(program, bytes.data());
  if (status != 0) throw Error(Failure::machine, "the compiler withheld its output: error " + std::to_string(status));
  return bytes;
}

// `collect` takes the code from a program that compiled.
template <class Compiler, class Collect>
Compilation run_compiler(const Compiler& compiler, const std::string& source, const Strings& options,
                         const std::string& entry, const HeaderTexts& headers, Collect collect) {
  const auto check = [](int status, const std::string& action) {
    if (status != 0)
      throw Error(Failure::machine, "the compiler failed to " + action + ": error " + std::to_string(status));
  };
  std::vector<const char*> pointers;
  for (const std::string& option : options) pointers.push_back(option.c_str());
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  typename Compiler::Handle program = nullptr;
  check(compiler.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", static_cast<int>(names.size()), texts.data(),
                                    names.data()),
        "create a program");
  const Cleanup destroy([&] { compiler.nvrtcDestroyProgram(&program); });
  if (!entry.empty()) check(compiler.nvrtcAddNameExpression(program, entry.c_str()), "take the kernel's name");
  const int status = compiler.nvrtcCompileProgram(program, static_cast<int>(pointers.size()), pointers.data());
  const std::string log = compiler_output(program, compiler.nvrtcGetProgramLogSize, compiler.nvrtcGetProgramLog);
  Compilation result{std::string(trim(log.substr(0, log.find('\0'))))};
  // In both compilers these blame the source or its options. The rest, such as missing built-ins, blame the machine.
  constexpr int invalid_option = 5;
  constexpr int compilation_error = 6;
  if (status == invalid_option || status == compilation_error) {
    if (result.log.empty()) result.log = "error " + std::to_string(status) + ", without a message";
    return result;
  }
  check(status, result.log.empty() ? "run" : "run (" + result.log + ")");
  if (const char* symbol = nullptr; !entry.empty()) {
    check(compiler.nvrtcGetLoweredName(program, entry.c_str(), &symbol), "find the kernel");
    result.symbol = symbol;
  }
  collect(program, result);
  return result;
}

}  // namespace rigfit
