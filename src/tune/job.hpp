#pragma once

#include "base/numbers.hpp"
#include "expr/text_template.hpp"
#include "facts/facts.hpp"
#include "model/tuning.hpp"
#include "search/space.hpp"
#include "tune/pattern.hpp"

namespace rigfit::tune {

using Templates = std::vector<TextTemplate>;

// What a parameter, or one of its values, adds to the command.
struct Extras {
  std::optional<TextTemplate> program;
  Templates args;
  std::map<std::string, TextTemplate> env;
};

enum class Stream { out, err, both };
constexpr auto enum_names(Stream /*tag*/) { return std::array{"stdout", "stderr", "both"}; }

enum class Measured { time, energy, memory };
constexpr auto enum_names(Measured /*tag*/) { return std::array{"time", "energy", "memory"}; }

// Where a number comes from: a regular expression, a JSON pointer, or else what rigfit measures.
struct Metric {
  std::optional<Measured> measure;
  std::optional<Pattern> regex;
  std::optional<std::string> pointer;
  Stream stream = Stream::out;
  std::string unit;           // that it is converted to, if it is printed in another
  std::optional<double> min;  // for a limit
  std::optional<double> max;

  [[nodiscard]] bool is_energy() const { return measure == Measured::energy; }
  [[nodiscard]] bool is_wall_time() const {
    return !regex && !pointer && measure.value_or(Measured::time) == Measured::time;
  }
};

struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

// How close numbers must be to the baseline's: each by itself, and in direction, as one vector.
struct Closeness {
  std::optional<Tolerance> tolerance;
  std::optional<double> min_cosine;

  [[nodiscard]] bool is_set() const { return tolerance || min_cosine; }
};

// A checker's placeholders for files that hold what the baseline printed, and its gate's `file`.
inline constexpr const char* baseline_output_key = "baseline_output";
inline constexpr const char* baseline_file_key = "baseline_file";

struct Gates {
  Stream stream = Stream::out;
  Templates contains;
  Templates regexes;
  Templates proofs;  // looked for in every stream, the server's too
  bool same_output = false;
  Closeness numbers;
  std::optional<Pattern> ignore;  // left out of both comparisons
  std::optional<TextTemplate> file;
  Closeness file_numbers;
  std::optional<Number> file_type;  // of raw numbers
  Templates checker;

  bool is_waived = false;   // by same_output = false
  bool is_default = false;  // a timed job that names no gate must print what its baseline prints

  [[nodiscard]] bool checker_takes(const char* key) const;
  [[nodiscard]] bool need_reference() const {
    return same_output || numbers.is_set() || file || checker_takes(baseline_output_key);
  }
  [[nodiscard]] bool any() const {
    return need_reference() || !contains.empty() || !regexes.empty() || !proofs.empty() || !checker.empty();
  }
};

class KernelSection;

struct Job {
  std::string app;
  std::string name;
  std::string file;       // empty for the one-line form
  bool has_file = false;  // which an in-process job lacks too, though `file` names it in messages
  std::string folder;
  std::string task = "0";  // fills {task}, unless a parameter has that name
  Value document;
  Value context = Value::Object{};
  Strings depends;                   // files and folders
  std::vector<Dependency> packages;  // also from `depends`
  Strings secret_names;

  Space space;
  std::map<std::string, Extras> extras;       // by parameter, and by "parameter=value"
  std::string runtime_parameter;              // the one whose values are back ends or runtimes
  std::map<std::string, Backend> backend_of;  // of each of those values
  std::optional<Value> baseline;
  int64_t budget = 100;
  std::optional<double> search_seconds;
  int64_t seed = 0;
  int64_t repeats = 1;
  double margin = 0.02;

  double reach = 0;  // in octaves: how far from its context the result may serve

  std::shared_ptr<const KernelSection> kernel;  // or else a command
  Templates prepare;                            // untimed, before each timed run
  Templates run;
  int64_t warmup = 0;  // untimed runs of each configuration
  std::map<std::string, TextTemplate> env;
  double timeout = 60;
  Templates outputs;
  Templates server;
  std::string ready_pattern;
  Templates ready_command;
  double ready_timeout = 60;

  Metric metric;
  Goal goal = Goal::min;
  std::string unit;
  std::vector<Metric> limits;
  Gates gates;
  Strings warnings;

  std::unique_ptr<expr::Scope> scope;  // behind `space.outer`

  [[nodiscard]] bool needs_energy() const;
  // The patterns of the figures, which differ from run to run.
  [[nodiscard]] std::vector<const Pattern*> figure_patterns() const;
};

// The machine that a job is read for. `check` has none, and then leaves alone what depends on one.
struct JobTarget {
  const Host* host = nullptr;
  const Facts* facts = nullptr;
  Strings context;       // KEY=VALUE, over the job's own
  Value listed_context;  // one of its [[contexts]]
};

// TOML, or T1's JSON, for which `warnings` names what was left out. Throws InputError.
Value load_job_document(const std::string& file, Strings& warnings);

// `document` is without its [[contexts]]; see `take_contexts`. Throws InputError.
Job read_job(Value document, const std::string& file, const JobTarget& target);

double seconds_in(const Value& duration);  // throws InputError with its line

// For the readers of its sections.
struct JobReader {
  Job& job;
  const JobTarget& target;
  Strings placeholders;

  [[nodiscard]] TextTemplate text(const Value& source) const;
  [[nodiscard]] Templates texts(const Value* one_or_many) const;
  [[nodiscard]] Templates command(const Value& list) const;
  [[nodiscard]] std::map<std::string, TextTemplate> variables(const Value* table) const;
  [[nodiscard]] Expression expression(const Value& source, size_t visible_parameters) const;

  void read_what_to_try();  // the names, context, files depended on, space, search and baseline
  void read_space(const Value& table);
  void read_checks();
};

}  // namespace rigfit::tune
