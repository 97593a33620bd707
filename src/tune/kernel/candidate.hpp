#pragma once

#include "backends/kernel.hpp"
#include "model/tuning.hpp"
#include "tune/kernel/input_kind.hpp"

// One configuration of a kernel job with every expression worked out: all that its worker needs.
namespace rigfit {

void describe(Fields& fields, KernelSource& source);
void describe(Fields& fields, TensorMap& map);

}  // namespace rigfit

namespace rigfit::tune {

// An array's elements: from a file, from a formula of the index, all one number, or else at random from `range`.
struct Contents {
  std::string file;
  std::string formula;
  std::optional<double> constant;
  std::vector<double> range;
  int64_t seed = 0;
  bool has_own_range = false;  // the job names it
  bool has_own_seed = false;

  [[nodiscard]] bool is_random() const { return !range.empty(); }
  bool operator==(const Contents&) const = default;
};

struct Argument {
  enum class Role { value, input, output, scratch, shared };

  std::string label;  // for messages
  Role role = Role::value;
  Number type = Number::fp32;
  Value value;
  int64_t count = 0;
  std::optional<Contents> fill;  // otherwise poison
  std::optional<Contents> expect;
  double rtol = 0;
  double atol = 0;
  bool has_own_tolerance = false;
  std::optional<TensorMap> tensor_map;

  [[nodiscard]] bool is_buffer() const { return role != Role::value && role != Role::shared; }
  [[nodiscard]] int64_t bytes() const { return count * bits_of(type) / 8; }
};
constexpr auto enum_names(Argument::Role /*tag*/) {
  return std::array{"value", "input", "output", "scratch", "shared"};
}

struct Candidate {
  KernelSource source;
  std::vector<int64_t> grid;  // three sides each
  std::vector<int64_t> block;
  std::vector<int64_t> cluster;  // or none
  int64_t shared_bytes = 0;
  std::vector<Argument> arguments;
};

void describe(Fields& fields, Contents& contents);
void describe(Fields& fields, Argument& argument);
void describe(Fields& fields, Candidate& candidate);

}  // namespace rigfit::tune
