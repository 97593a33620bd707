#include "tune/kernel/draw.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"

namespace rigfit::tune {
namespace {

bool holds_zero(const Draw& draw) { return draw.low <= 0 && draw.high > 0; }

Draw up_to(Draw draw, double size) {
  draw.low = draw.low < 0 ? -size : 0;
  draw.high = size;
  return draw;
}

double large_size(Number type, bool is_mild) {
  return std::min(1000.0, std::sqrt(limits_of(type).max)) / (is_mild ? 32 : 1);
}

double large_integer(Number type) {
  constexpr double beyond_16_bits = 40'000;  // and its square still fits in 32
  return std::min(beyond_16_bits, std::ldexp(1, bits_of(type) - (is_unsigned(type) ? 0 : 1)));
}

std::optional<Draw> varied_integers(Number type, Draw draw, bool is_mild) {
  if (is_mild) return std::nullopt;
  if (draw.kind == InputKind::signs && !is_unsigned(type)) {
    draw.low = -draw.high;
    return draw;
  }
  if (draw.kind != InputKind::large) return std::nullopt;
  return up_to(draw, large_integer(type));
}

// Only for a buffer that may hold negative numbers. Far below zero, where an exponential underflows.
std::optional<Draw> negative(const Argument& argument, Draw draw, bool is_mild) {
  if (draw.low >= 0) return std::nullopt;
  const bool is_float = !is_integer(argument.type);
  if (is_mild && (argument.fill->has_own_range || !is_float)) return std::nullopt;
  if (!argument.fill->has_own_range) {
    // The sum of the integers passes the 24 bits of a float, but still fits in 32.
    const double summable = std::max(-draw.low, 0x1p30 / static_cast<double>(draw.count));
    draw.low = is_float ? -large_size(argument.type, is_mild) : -std::min(large_integer(argument.type), summable);
  }
  draw.high = std::min(draw.high, draw.low / 5);
  return draw;
}

// Among many random numbers, some are nearly as large as the largest. A kernel that seeks it could then skip most of
// them, so in unusual sets the largest and the smallest stand out. In two sets they are at the ends.
class Extremes {
 public:
  Extremes(const Draw& draw, double zero) : draw_(draw), zero_(zero) {
    Random random(~draw.seed);
    const auto count = static_cast<uint64_t>(draw.count);
    const auto anywhere = [&] { return static_cast<int64_t>(random.below(count)); };
    const int64_t last = draw.count - 1;
    const bool rises = draw.kind == InputKind::signs || draw.kind == InputKind::peak_last;
    const bool falls = draw.kind == InputKind::large || draw.kind == InputKind::peak_first;
    largest_at_ = rises ? last : falls ? 0 : anywhere();
    smallest_at_ = rises ? 0 : falls ? last : anywhere();
  }

  [[nodiscard]] bool is_at(int64_t index) const { return index == largest_at_ || index == smallest_at_; }

  // `number` is drawn evenly from the range.
  [[nodiscard]] double shaped(int64_t index, double number) const {
    const auto drawn_towards = [&](double point, double share) { return point + share * (number - point); };
    if (is_at(index)) return drawn_towards(index == largest_at_ ? draw_.high : draw_.low, 1.0 / 32);
    return is_for_peaks(draw_.kind) ? drawn_towards(draw_.low / 2 + draw_.high / 2, 0.5) : drawn_towards(zero_, 0.875);
  }

 private:
  const Draw& draw_;
  double zero_;
  int64_t largest_at_ = 0;
  int64_t smallest_at_ = 0;
};

bool is_left_zero(const Draw& draw, int64_t index, uint64_t dice) {
  constexpr int64_t ends = 8;  // where a kernel is most likely to leave elements out
  switch (draw.kind) {
    case InputKind::zeros: return dice % 4 == 0 || (index >= draw.count / 4 && index < draw.count / 2);
    case InputKind::sparse: return dice % 256 != 0 && index >= ends && index < draw.count - ends;
    default: return draw.kind == InputKind::all_zero;
  }
}

}  // namespace

std::optional<Draw> varied(const Argument& argument, Draw draw, InputKind kind, bool is_mild, bool may_be_index) {
  if (draw.kind == InputKind::given) return std::nullopt;
  draw.kind = kind;
  if (is_for_peaks(kind)) {
    const bool had_signs = draw.low < 0 && !argument.fill->has_own_range;  // then it has had its peaks at the ends
    return is_mild || had_signs ? std::nullopt : std::optional(draw);
  }
  if (kind == InputKind::negative) return negative(argument, draw, is_mild);
  if (has_zeros(kind)) {
    if (is_mild || !(holds_zero(draw) || is_integer(argument.type))) return std::nullopt;
    return draw;
  }
  if (leaves_range(kind) && argument.fill->has_own_range) return std::nullopt;
  if (is_integer(argument.type)) return may_be_index ? std::nullopt : varied_integers(argument.type, draw, is_mild);

  const FloatLimits limits = limits_of(argument.type);
  if (kind == InputKind::signs) {
    draw.low = -1;
    return up_to(draw, is_mild ? 1 : 16);
  }
  if (kind == InputKind::large) return up_to(draw, large_size(argument.type, is_mild));
  if (kind == InputKind::huge) return up_to(draw, std::min(1e6, limits.max / 4) / (is_mild ? 32 : 1));
  if (!holds_zero(draw)) return std::nullopt;
  const double size = std::max(is_mild ? 1e-3 : 1e-6, 16 * limits.min_normal);
  draw.low = std::max(draw.low, -size);
  draw.high = std::min(draw.high, size);
  return draw;
}

Bytes bytes_of(const Draw& draw, Number type, int64_t count) {
  const bool is_float = !is_integer(type);
  const bool spans_octaves = is_float && (draw.kind == InputKind::signs || draw.kind == InputKind::tiny);
  const double zero = holds_zero(draw) ? 0 : draw.low;
  const FloatLimits limits = limits_of(type);
  // Rounding may carry a number beyond these out of the range, whose end an index must not reach.
  const double safe_low = draw.low + limits.epsilon * std::abs(draw.low);
  const double safe_high = draw.high - limits.epsilon * std::abs(draw.high);
  const Extremes extremes(draw, zero);
  const bool has_extremes = is_unusual(draw.kind) && draw.kind != InputKind::all_zero;
  Random random(draw.seed);
  Random ties(draw.tie_seed.value_or(0));
  Bytes bytes(static_cast<size_t>(count * bits_of(type) / 8));
  for (int64_t i = 0; i < count; ++i) {
    double number = random.between(draw.low, draw.high);
    const uint64_t dice = random.next();
    const bool is_extreme = has_extremes && extremes.is_at(i);
    if (has_extremes) number = extremes.shaped(i, number);
    if (spans_octaves && !is_extreme) number /= static_cast<double>(1U << (dice % 5));
    if (is_float && (number < safe_low || number > safe_high)) {
      const double rounded = decode_number(type, encode_number(type, number));
      if (rounded < draw.low || rounded >= draw.high) number = draw.low / 2 + draw.high / 2;
    }
    if (!is_extreme && is_left_zero(draw, i, dice))
      number = is_float && draw.tie_seed ? ties.between(1, 256) * limits.min_normal : zero;
    put_number(type, bytes, static_cast<size_t>(i), number);
  }
  return bytes;
}

Bytes nudged(const Argument& argument, const Bytes& bytes, const Nudge& nudge) {
  const auto count = static_cast<size_t>(argument.count);
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (size_t i = 0; i < count; ++i) {
    least = std::min(least, number_at(argument.type, bytes, i));
    most = std::max(most, number_at(argument.type, bytes, i));
  }
  Bytes moved = bytes;
  Random random(nudge.seed.value_or(0));
  for (size_t i = 0; i < count; ++i) {
    const double number = number_at(argument.type, bytes, i);
    const double share = nudge.share * (nudge.seed ? random.between(-2, 2) : 1);
    // A whole number from the user may be an index or a flag.
    if (!std::isfinite(number) || (!argument.fill->is_random() && number == std::floor(number))) continue;
    put_number(argument.type, moved, i, std::clamp(number + share * std::abs(number), least, most));
  }
  return moved;
}

}  // namespace rigfit::tune
