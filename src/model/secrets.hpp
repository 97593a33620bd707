#pragma once

#include <map>

#include "base/text.hpp"
#include "base/value.hpp"

namespace rigfit {

// Keeps tokens, keys and passwords out of what rigfit writes. A secret is known by the name of its variable or flag, by
// the form of a well-known token, or by its place in a URL. Once known, it is masked wherever else it shows.
class Secrets {
 public:
  struct Span {
    size_t begin = 0;
    size_t end = 0;
    std::string variable;  // that holds it, or might
  };

  // Starts with this process's secret variables. `names` are further variables and flags that count as secret.
  explicit Secrets(Strings names = {});

  void note_variable(const std::string& name, const std::string& value);
  void note_command(const Strings& arguments);
  void note_text(std::string_view text);  // such as a shell's command line

  [[nodiscard]] std::vector<Span> find(std::string_view text) const;  // in order, and apart
  [[nodiscard]] bool is_in(std::string_view text) const { return !find(text).empty(); }
  [[nodiscard]] bool is_secret(std::string_view name, std::string_view value) const;
  [[nodiscard]] std::string masked(std::string_view text) const;

  // For output that is compared: texts that differ in a secret still differ.
  [[nodiscard]] std::string masked_distinctly(std::string_view bytes) const;

 private:
  void add(std::string_view value, const std::string& variable);
  [[nodiscard]] std::vector<Span> find_by_form(std::string_view text) const;

  Strings names_;
  std::map<std::string, std::string> known_;  // value -> variable
};

// As a generated token does, and words that are joined by dashes do not.
bool looks_random(std::string_view value);

inline constexpr std::string_view secret_mask = "<secret>";

}  // namespace rigfit
