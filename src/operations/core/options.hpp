#pragma once

#include <limits>
#include <variant>

#include "operations/core/record_source.hpp"

// A request lists its fields once, in `options_of`. The command's flags, its help and the library's JSON all come from
// that list.
namespace rigfit::operations {

// KEY=VALUE words from a command line, whose types are not known yet; or a JSON object.
struct KeyValues {
  Strings words;
  Value::Object typed;

  [[nodiscard]] Strings as_words() const;
};

// A flag that turns off what is on by default, as --no-save does. In JSON it has the field's own sense.
struct Negated {
  bool* field;
};
struct Seconds {
  std::optional<double>* field;
};
struct Count {
  std::optional<int64_t>* field;
  int64_t min = 0;
  int64_t max = std::numeric_limits<int64_t>::max();
};
// From 0 to below 1, or as a percentage.
struct Share {
  double* field;
};

// The flag of an option that takes everything after "--".
inline constexpr std::string_view trailing_command = "-- COMMAND";

struct Option {
  using Target = std::variant<bool*, Negated, std::string*, std::optional<std::string>*, Strings*, Seconds, Count,
                              Share, std::optional<Backend>*, KeyValues*, std::optional<RecordSource>*, RecordSources*>;
  enum class Takes { nothing, one, many };

  std::string_view key;  // in JSON; empty if only the command has it
  // "--out"; "FILE" or "[FILE]" for a positional argument; `trailing_command`; empty if only the library has it
  std::string_view flag;
  Target target;
  std::string_view placeholder = {};
  std::string_view help = {};

  [[nodiscard]] Takes takes() const;
  [[nodiscard]] bool is_required() const { return !flag.empty() && !flag.starts_with('-') && !flag.starts_with('['); }
  [[nodiscard]] bool is_flag() const { return flag.starts_with('-') && flag != trailing_command; }

  // From a word of the command line, which a flag that takes nothing ignores. Throws InputError.
  void set_from_word(const std::string& word) const;
};

using Options = std::vector<Option>;

Options joined(Options first, const Options& second);

// Throws InputError on an unknown key, a value of the wrong type, or a required option that is left out.
void read_options(const Options& options, const Value& object);

}  // namespace rigfit::operations
