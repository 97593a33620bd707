#pragma once

#include "model/host.hpp"

namespace rigfit {

// What must be the same for a tuned result to apply.
struct Hardware {
  std::string name;
  std::string arch;
  std::optional<int64_t> compute_units;
  std::optional<int64_t> memory_gib;
  std::optional<int64_t> cpu_cores;  // that the process may use

  // Of a CPU. Hypervisors give several generations one name.
  std::optional<int64_t> cpu_family;
  std::optional<int64_t> cpu_model;

  static Hardware of(const Host& host, const Device& device);

  // In words; empty when a result that was tuned on this hardware applies `here`.
  [[nodiscard]] std::string difference_from(const Hardware& here) const;
  bool operator==(const Hardware&) const = default;
};

enum class DependencyKind { file, folder, program, program_on_path, script, package };
constexpr auto enum_names(DependencyKind /*tag*/) {
  return std::array{"file", "folder", "program", "program_on_path", "script", "package"};
}

// Something that a result rests on, as it was when that was measured.
struct Dependency {
  std::string path;
  std::optional<DependencyKind> kind;  // by default a file
  std::string name;                    // of a package; else relative to the job's folder, if it moves with that
  std::optional<bool> listed;          // under the job's `depends`
  int64_t bytes = 0;
  int64_t modified_ns = 0;
  std::string hash;    // of a package, its version
  std::string state;   // while the file system shows the same, it need not be read again
  std::string python;  // whose packages are meant, if the job tells

  [[nodiscard]] bool is(DependencyKind wanted) const { return kind.value_or(DependencyKind::file) == wanted; }
};

// The winner of a tuning job, as `resolve` serves it.
struct TunedResult {
  Stamp stamp;
  std::string app;
  std::string job;
  Hardware hardware;
  Backend backend = Backend::cpu;
  Value context = Value::Object{};
  double reach = 0;                        // in octaves, summed over the context's keys: how far away it still serves
  Value values = Value::Object{};          // flat, with dotted keys
  std::map<std::string, std::string> env;  // templates over the values
  std::string evidence;
  std::string runtime;  // the runtime or back end that won, where the job compared them

  Strings secret_variables;  // of the job, whose values are not kept
  std::optional<int64_t> created_ns;

  // What it belongs to, and what makes it stale.
  std::string driver;
  std::string folder;
  std::string job_file;
  std::map<std::string, std::string> job_sections;  // "command", "gate" and the like -> a digest
  Value limit;
  std::vector<Dependency> depends;
  std::vector<Dependency> other_depends;  // only in the store's files, for those that release 0.1 cannot check
  std::string content;                    // a digest of the command and all that it depends on; release 0.1 wrote none
  std::string command;                    // a digest of the arguments that apply it
  std::optional<bool> is_named_after_launcher;  // its app is only "python" or "env", which tells no program

  // Of the app, job, hardware, back end and context. Results that share it answer one question.
  [[nodiscard]] std::string key() const;
  [[nodiscard]] std::string id() const;
  [[nodiscard]] bool is_newer_than(const TunedResult& other) const;
};

inline constexpr const char* one_line_job_name = "command-line";

// 0 when they are equal or are spelt alike, and infinite unless both are positive numbers.
double octaves_between(const Value& a, const Value& b);

void describe(Fields& fields, Hardware& hardware);
void describe(Fields& fields, Dependency& dependency);
void describe(Fields& fields, TunedResult& result);

}  // namespace rigfit
