#pragma once

#include <array>

namespace rigfit::tune {

// What a set of inputs is like. `given` is as the job says, with its own seeds; all others have fresh ones.
enum class InputKind {
  given,
  ordinary,
  signs,
  large,
  huge,
  negative,
  peak_last,
  peak_first,
  tiny,
  zeros,
  sparse,
  all_zero
};
constexpr auto enum_names(InputKind /*tag*/) {
  return std::array{"given",        "ordinary",      "signed", "large",       "huge",   "negative",
                    "largest-last", "largest-first", "tiny",   "partly zero", "sparse", "all-zero"};
}

inline constexpr std::array unusual_kinds = {
    InputKind::signs,      InputKind::large, InputKind::huge,  InputKind::negative, InputKind::peak_last,
    InputKind::peak_first, InputKind::tiny,  InputKind::zeros, InputKind::sparse,   InputKind::all_zero};

constexpr bool is_unusual(InputKind kind) { return kind > InputKind::ordinary; }
constexpr bool leaves_range(InputKind kind) { return kind >= InputKind::signs && kind <= InputKind::negative; }
constexpr bool is_for_peaks(InputKind kind) { return kind == InputKind::peak_last || kind == InputKind::peak_first; }
constexpr bool has_zeros(InputKind kind) { return kind >= InputKind::zeros; }

}  // namespace rigfit::tune
