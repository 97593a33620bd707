#pragma once

#include "tune/kernel/contents.hpp"

// How far an output may be from what it should be.
namespace rigfit::tune {

struct OutputTolerance {
  double rtol = 0;
  double atol = 0;
  double floor = 0;            // under the relative part
  std::vector<double> spread;  // on top, for each element; or none
};

// What a tolerance is derived from, besides the expected values.
struct Circumstances {
  double terms = 1;  // that are summed into one element
  bool is_unusual = false;
  bool has_reference = false;
  double ordinary_size = 0;         // of the output's elements, on ordinary inputs
  double size_with_both_signs = 0;  // of the larger ones on other inputs, where these are all negative
  double input_size = 1;            // the product of the float inputs' largest sizes, each taken as 1 at least
};

// A job's own tolerance holds as it is on ordinary inputs. It was not chosen for unusual ones, unless it is zero.
bool is_derived(const Argument& output, bool is_unusual);

OutputTolerance tolerance_for(const Argument& output, ByteView expected, const Circumstances& circumstances);

// The share by which inputs are nudged to see how much of this tolerance their cancellation uses up.
double nudge_for(const Argument& output, const OutputTolerance& tolerance);

// Adds the spread. `moved` is how far each element of the reference went when its inputs were nudged by `nudge`.
void add_spread(OutputTolerance& tolerance, const Argument& output, ByteView expected, std::vector<double> moved,
                double nudge, const Circumstances& circumstances);

// Whether a sum may be so long that the reference's own error exceeds the tolerance. `add_drift` then allows for that.
bool may_drift(const Argument& output, const Circumstances& circumstances);
void add_drift(OutputTolerance& tolerance, const Argument& output, ByteView expected, const std::vector<double>& drift,
               const Circumstances& circumstances);

// The median and the upper quartile of the sizes of the elements that are finite and not zero, or 0.
double typical_size(Number type, ByteView bytes);
double upper_size(Number type, ByteView bytes);

// Empty when every element is within the tolerance. It names the right value only if `may_tell`.
std::optional<std::string> difference(const Argument& output, ByteView found, ByteView expected,
                                      const OutputTolerance& tolerance, bool may_tell);

}  // namespace rigfit::tune
