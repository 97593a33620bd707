#include "measure/gemm/problem.hpp"

#include <algorithm>
#include <limits>

#include "base/fields.hpp"
#include "base/format.hpp"

namespace rigfit::gemm {
namespace {

constexpr int64_t largest_dimension = std::numeric_limits<int32_t>::max();  // what BLAS interfaces take
constexpr const char* default_shapes =
    "1x4096x4096 1x8192x8192 32x4096x4096 128x4096x4096 512x4096x4096 1024x4096x4096 8192x128x128 8192x128x64 "
    "2048x512x128 4096x4096x11008 4096x11008x4096 8192x8192x22016 1024x1024x1024 2048x2048x2048 4096x4096x4096";

Problem parse_problem(const std::string& shape, Number dtype) {
  const Strings parts = split(lowercase(shape), 'x');
  if (parts.size() != 3) throw InputError(0, formatted("the shape '{}' is not MxNxK, such as 32x4096x4096", shape));
  const auto dimension = [&](size_t axis) {
    const auto size = parse_integer(parts[axis]);
    if (size && *size >= 1 && *size <= largest_dimension) return *size;
    throw InputError(0, formatted("in the shape '{}', {} must be a whole number from 1 to {}", shape, "MNK"[axis],
                                  largest_dimension));
  };
  return {dimension(0), dimension(1), dimension(2), dtype};
}

// Filling and checking a byte takes the host about as long as 200 operations take its cores.
double cost_of(const Problem& problem) { return problem.flops() + 200 * problem.bytes(); }

}  // namespace

double Problem::flops() const { return 2 * static_cast<double>(m * n) * static_cast<double>(k); }

double Problem::bytes() const {
  return static_cast<double>((m + n) * k) * static_cast<double>(element_bytes()) + 4 * static_cast<double>(m * n);
}

std::string Problem::shape() const { return formatted("{}x{}x{}", m, n, k); }

Value Problem::params(const std::string& implementation) const {
  Value all = encode(*this);
  all.set("implementation", implementation);
  return all;
}

void describe(Fields& fields, Problem& problem) {
  fields.required("m", problem.m);
  fields.required("n", problem.n);
  fields.required("k", problem.k);
  fields.required("dtype", problem.dtype);
}

std::vector<Problem> chosen_problems(const Strings& shapes, const Strings& dtypes) {
  const Strings known = {"fp32", "fp16", "bf16"};
  const Strings& chosen_types = dtypes.empty() ? known : dtypes;
  const Strings chosen_shapes = shapes.empty() ? words(default_shapes) : shapes;
  std::vector<Problem> problems;
  for (const std::string& dtype : chosen_types) {
    if (!has(known, lowercase(dtype))) throw InputError(0, unknown_name("type", dtype, known));
    for (const std::string& shape : chosen_shapes) {
      const Problem problem = parse_problem(shape, *parse_enum<Number>(dtype));
      if (std::find(problems.begin(), problems.end(), problem) == problems.end()) problems.push_back(problem);
    }
  }
  const auto as_fp32 = [](const Problem& problem) { return Problem{problem.m, problem.n, problem.k}; };
  std::stable_sort(problems.begin(), problems.end(),
                   [&](const Problem& a, const Problem& b) { return cost_of(as_fp32(a)) < cost_of(as_fp32(b)); });
  return problems;
}

}  // namespace rigfit::gemm
