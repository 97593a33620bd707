#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace rigfit {

enum class Failure {
  bad_input,    // the caller can fix it
  absent,       // a library or device is not there
  unsupported,  // the device lacks the feature
  out_of_memory,
  wrong_result,
  machine,  // the OS or a driver failed; a driver's state is suspect afterwards
};

class Error : public std::runtime_error {
 public:
  Error(Failure failure, const std::string& message) : std::runtime_error(message), failure_(failure) {}
  [[nodiscard]] Failure failure() const { return failure_; }

 private:
  Failure failure_;
};

// Bad input at a place. Parsers know the line; `in_file` adds the file's name.
class InputError : public Error {
 public:
  enum class Kind {
    malformed,
    unknown_value,  // a name that no enumerator has: a typo, or the word of a later release
    newer_version,
  };

  InputError(int line, const std::string& cause, const std::string& file = {}, Kind kind = Kind::malformed)
      : Error(Failure::bad_input, place(file, line) + cause), line_(line), kind_(kind), cause_(cause), file_(file) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] bool has_file() const { return !file_.empty(); }

 private:
  static std::string place(const std::string& file, int line) {
    if (file.empty()) return line > 0 ? "line " + std::to_string(line) + ": " : "";
    return line > 0 ? file + ":" + std::to_string(line) + ": " : file + ": ";
  }

  int line_;
  Kind kind_;
  std::string cause_;
  std::string file_;
};

template <class Read>
auto in_file(const std::string& file, Read&& read) {
  try {
    return std::forward<Read>(read)();
  } catch (const InputError& error) {
    if (error.has_file()) throw;
    throw InputError(error.line(), error.cause(), file, error.kind());
  }
}

}  // namespace rigfit
