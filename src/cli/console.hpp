#pragma once

#include "base/json.hpp"
#include "operations/core/options.hpp"
#include "operations/core/session.hpp"

namespace rigfit::cli {

enum class ExitCode {
  done = 0,
  negative = 1,
  bad_usage = 2,
  machine_failed = 3,
  program_not_runnable = 126,
  program_not_found = 127,
  interrupted = 130
};

void print(std::string_view text);  // throws when standard output cannot take it
void print_to_error(std::string_view text);

// The command's session. Warnings and progress go to standard error, Ctrl-C cancels, and the program is its own worker.
class Console final : public operations::Session {
 public:
  ~Console() override { end_progress(); }

  void warn(const std::string& message) override;
  void progress(int64_t done, int64_t total, const std::string& doing) override;  // a bar on a terminal, else lines
  bool cancelled() override;
  WorkerSetup worker(const std::string& named, operations::WorkerNeed need) override;
  void without_interruption(const std::function<void()>& save) override;
  [[nodiscard]] std::string option(std::string_view key) const override;

  // The options that choose what is printed.
  operations::Option json_option(std::string_view help = "Print the answer as JSON");
  operations::Option quiet_option();
  operations::Option redact_option();
  [[nodiscard]] bool wants_json() const { return wants_json_; }

  void start(const operations::Options& parsed);
  void end_progress();

  // Prints a record as JSON, or else as `summarise` words it.
  template <class Record, class Summarise>
  void show(const Record& record, const Summarise& summarise) {
    end_progress();
    const Record shown = (*redaction)(record);
    print(wants_json_ ? json_document(encode(shown)) : redaction->text(summarise(shown)));
  }

 private:
  operations::Options options_;
  bool wants_json_ = false;
  bool is_quiet_ = false;
  bool redacts_ = false;
  bool has_drawn_bar_ = false;
};

}  // namespace rigfit::cli
