#pragma once

#include <memory>
#include <optional>
#include <vector>

namespace rigfit::tune {

// A Gaussian process over a pool of candidates. Each observation adds one Cholesky column for the whole pool, so a step
// costs pool x observations, not their cube.
class Surrogate {
 public:
  // Two candidates' covariance is exp(-sum over the axes of (slope x distance, plus step if they differ)).
  struct Axis {
    float slope;
    float step;
  };

  explicit Surrogate(std::vector<Axis> axes);
  Surrogate(const Surrogate&) = delete;
  Surrogate& operator=(const Surrogate&) = delete;
  ~Surrogate();

  // Candidates are numbered in the order added. `coordinates` holds one after another.
  void add_candidates(const std::vector<float>& coordinates);

  // Lower is better; empty is a failure.
  void observe(size_t candidate, std::optional<double> loss);

  // Keeps what the observations so far have taught about the space's shape, and forgets them: they were another
  // device's.
  void turn_into_prior();

  // The unobserved candidate of the highest expected improvement, with the deviations scaled by `exploration`. Late in
  // a long search, the one of the lowest confidence bound.
  std::optional<size_t> most_promising(double exploration);

 private:
  class Model;
  std::unique_ptr<Model> model_;
};

}  // namespace rigfit::tune
