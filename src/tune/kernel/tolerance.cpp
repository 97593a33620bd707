#include "tune/kernel/tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/format.hpp"
#include "base/random.hpp"
#include "tune/kernel/array_file.hpp"

namespace rigfit::tune {
namespace {

constexpr double coarsest_share = 0x1p-7;  // coarser types are summed in finer ones

double quantile_of(std::vector<double> numbers, double share) {
  if (numbers.empty()) return 0;
  const auto place = numbers.begin() + static_cast<int64_t>(share * static_cast<double>(numbers.size()));
  std::nth_element(numbers.begin(), place, numbers.end());
  return *place;
}

// The finite ones among a thousand elements, or among all.
std::vector<double> some_elements(Number type, ByteView bytes) {
  constexpr size_t enough = 1024;
  const size_t count = bytes.size() / static_cast<size_t>(bits_of(type) / 8);
  Random random(0);
  std::vector<double> numbers;
  for (size_t i = 0; i < std::min(count, enough); ++i) {
    const double number = number_at(type, bytes, count > enough ? random.below(count) : i);
    if (std::isfinite(number)) numbers.push_back(number);
  }
  return numbers;
}

bool has_both_signs(Number type, ByteView bytes) {
  const std::vector<double> numbers = some_elements(type, bytes);
  const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
  return !numbers.empty() && *least < 0 && *most > 0;
}

// Ten standard deviations of the rounding errors of a plain loop. Narrower types are usually summed in f32.
double rtol_of_sum(Number type, double terms) {
  return 2 * limits_of(type == Number::fp64 ? type : Number::fp32).epsilon * std::sqrt(terms);
}

// In a very long plain loop, small terms are lost more often than they are rounded up, and so the errors add up.
// Beyond a hundredth, that could not be told from a norm or a maximum, whose parts do not add up at all.
double most_drift(Number type, double terms) {
  return std::min(0.01, 0.2 * std::pow(terms * limits_of(type == Number::fp64 ? type : Number::fp32).epsilon, 1.5));
}

double size_at_quantile(Number type, ByteView bytes, double share) {
  std::vector<double> sizes = some_elements(type, bytes);
  std::erase(sizes, 0.0);
  for (double& size : sizes) size = std::abs(size);
  return quantile_of(std::move(sizes), share);
}

}  // namespace

bool is_derived(const Argument& output, bool is_unusual) {
  if (output.has_own_tolerance) return is_unusual && output.rtol + output.atol > 0;
  return is_unusual || !is_integer(output.type);
}

double typical_size(Number type, ByteView bytes) { return size_at_quantile(type, bytes, 0.5); }
double upper_size(Number type, ByteView bytes) { return size_at_quantile(type, bytes, 0.75); }

OutputTolerance tolerance_for(const Argument& output, ByteView expected, const Circumstances& circumstances) {
  OutputTolerance tolerance{output.rtol, output.atol};
  if (is_integer(output.type) || !is_derived(output, circumstances.is_unusual)) return tolerance;
  tolerance.rtol = std::max({output.rtol, usual_rtol(output.type), rtol_of_sum(output.type, circumstances.terms)});
  // An absolute tolerance was chosen for outputs of the ordinary size.
  if (circumstances.ordinary_size > 0)
    tolerance.rtol = std::max(tolerance.rtol, std::min(output.atol / circumstances.ordinary_size, coarsest_share));
  const double share = 3 * std::min(tolerance.rtol, coarsest_share);
  if (circumstances.is_unusual) {
    // An activation gives only rounding errors for half of the signed inputs, and for all negative ones.
    const double size = std::max(upper_size(output.type, expected), circumstances.size_with_both_signs);
    tolerance.floor = share * size + limits_of(output.type).min_normal;  // devices may flush less to zero
  } else if (!circumstances.has_reference && has_both_signs(output.type, expected)) {
    // Without a reference to nudge, results of both signs are all that tells of cancellation.
    tolerance.floor = share * typical_size(output.type, expected);
  }
  return tolerance;
}

double nudge_for(const Argument& output, const OutputTolerance& tolerance) {
  if (is_integer(output.type)) return usual_rtol(Number::fp32) / 4;
  return std::min(std::max(tolerance.rtol / 4, limits_of(output.type).epsilon), coarsest_share);
}

void add_spread(OutputTolerance& tolerance, const Argument& output, ByteView expected, std::vector<double> moved,
                double nudge, const Circumstances& circumstances) {
  if (is_integer(output.type)) {
    tolerance.spread = std::move(moved);
    return;
  }
  const auto size_at = [&](size_t i) { return std::abs(number_at(output.type, expected, i)); };
  const bool is_sum = circumstances.terms >= 4;
  // Inputs of a coarser type cannot be nudged as little as this output asks for.
  const double factor = (is_sum || bits_of(output.type) >= 32 ? 6 : 2) * nudge_for(output, tolerance) / nudge;

  // A few nudges may happen to leave an element nearly still, so it may borrow from those that are like it.
  constexpr double max_borrowed = 50;
  std::vector<double> alike;
  for (size_t i = 0; i < moved.size(); ++i) {
    if (moved[i] > (is_sum ? 0 : 8 * nudge * size_at(i))) alike.push_back(moved[i]);
  }
  const double usual = alike.size() * 50 >= moved.size() ? quantile_of(std::move(alike), 0.5) : 0;

  // A chaotic kernel moves by more than any cancellation of its inputs explains, and must not pass whatever it gives.
  const double explained = 4 * tolerance.rtol * std::sqrt(circumstances.terms) * circumstances.input_size;
  const double typical = typical_size(output.type, expected);
  for (size_t i = 0; i < moved.size(); ++i) {
    const double size = std::isfinite(size_at(i)) ? size_at(i) : 0;
    const double beyond_rtol = moved[i] - (is_sum ? 0 : 4 * nudge * size);
    moved[i] = factor * std::max(beyond_rtol, std::min(usual, max_borrowed * moved[i]));
    if (!circumstances.is_unusual) moved[i] = std::min(moved[i], std::max(explained, 0.01 * std::max(typical, size)));
  }
  tolerance.spread = std::move(moved);
}

bool may_drift(const Argument& output, const Circumstances& circumstances) {
  return !is_integer(output.type) &&
         most_drift(output.type, circumstances.terms) > rtol_of_sum(output.type, circumstances.terms);
}

void add_drift(OutputTolerance& tolerance, const Argument& output, ByteView expected, const std::vector<double>& drift,
               const Circumstances& circumstances) {
  tolerance.spread.resize(drift.size());
  for (size_t i = 0; i < drift.size(); ++i) {
    const double most = most_drift(output.type, circumstances.terms) * std::abs(number_at(output.type, expected, i));
    if (std::abs(drift[i]) <= most) tolerance.spread[i] += 2 * std::abs(drift[i]);  // more shows that it is no sum
  }
}

std::optional<std::string> difference(const Argument& output, ByteView found, ByteView expected,
                                      const OutputTolerance& tolerance, bool may_tell) {
  const auto width = static_cast<size_t>(bits_of(output.type) / 8);
  if (found.size() != expected.size())
    return formatted("{} has {} elements, and its reference {}", output.label, output.count, expected.size() / width);
  if (std::memcmp(found.data(), expected.data(), found.size()) == 0) return std::nullopt;
  std::string first;
  int64_t wrong = 0;
  for (size_t i = 0; i < found.size() / width; ++i) {
    if (std::memcmp(&found[i * width], &expected[i * width], width) == 0) continue;
    const double is = number_at(output.type, found, i);
    const double should = number_at(output.type, expected, i);
    const double allowed = tolerance.atol + std::max(tolerance.rtol * std::abs(should), tolerance.floor) +
                           (tolerance.spread.empty() ? 0 : tolerance.spread[i]);
    const bool is_exact = is_integer(output.type) && allowed == 0;  // beyond a double's 53 bits
    const bool unwritten = !output.fill && is_poison(found.subspan(i * width, width));
    const bool is_close =
        std::isfinite(should) ? std::abs(is - should) <= allowed : std::isnan(is) && std::isnan(should) && !unwritten;
    if ((is_close && !is_exact) || wrong++ > 0) continue;
    first = unwritten  ? formatted("[{}] was never written, or came from outside a buffer", i)
            : may_tell ? formatted("[{}] is {:.9g}, not {:.9g}", i, is, should)
                       : formatted("[{}] is {:.9g}", i, is);
  }
  if (wrong == 0) return std::nullopt;
  return formatted("{} differs in {} of {} elements: {}", output.label, wrong, output.count, first);
}

}  // namespace rigfit::tune
