#pragma once

#include "expr/expression.hpp"

namespace rigfit {

// Text with {key} placeholders. {{ and }} are literal braces, and a shell's ${NAME} is left alone unless NAME is a key.
class TextTemplate {
 public:
  // Throws InputError on a stray brace or a placeholder that is not among `keys`.
  TextTemplate(std::string_view source, const Strings& keys, const Place& place);
  // For many keys, with a quicker test than a pass over them.
  TextTemplate(std::string_view source, const Strings& keys, const Place& place,
               const std::function<bool(const std::string&)>& is_key);

  // A substituted value is never expanded again. Empty when a key has no value; `missing` then names it.
  std::optional<std::string> fill(const std::function<const Value*(const std::string&)>& value_of,
                                  std::string& missing) const;

  [[nodiscard]] const Strings& parts() const { return parts_; }  // literal text and keys, alternating

 private:
  Strings parts_;
};

// A value as a program's argument or variable: text as it is, and a list's items with commas between them.
std::string plain_text(const Value& value);

}  // namespace rigfit
