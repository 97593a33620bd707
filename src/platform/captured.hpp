#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/content_hash.hpp"

namespace rigfit {

// The start and the end of a program's output.
class Captured {
 public:
  static constexpr size_t half_limit = size_t{1} << 20;

  void append(std::string_view bytes);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string hash_if_cut() const { return whole_ ? whole_->text() : ""; }  // of all of it

  // Of an output that is too long to keep, this gets every byte, in order, from the first.
  std::function<void(std::string_view)> on_overflow;

 private:
  std::string text_;
  std::optional<ContentHash> whole_;
};

}  // namespace rigfit
