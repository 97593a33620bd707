#pragma once

#include <functional>

#include "model/tuning.hpp"

// The search's best figures are partly luck. These confirm them by running the finalists again, interleaved.
namespace rigfit::tune {

// Runs a trial again, by its position. Empty when it fails this time.
using Rerun = std::function<std::optional<double>(size_t trial)>;

struct Finalist {
  size_t trial;
  std::vector<double> values;

  [[nodiscard]] double median() const;
};

// Halves the field of those near the best until one is left. Empty when all of them failed.
std::optional<Finalist> pick_best_finalist(std::vector<Finalist> field, Goal goal, const Rerun& rerun,
                                           const std::function<bool()>& has_time = {});

struct PairedTest {
  TuningVerdict verdict = TuningVerdict::undecided;
  Finalist challenger;
  Finalist baseline;
  Gain gain;
  std::optional<size_t> failed;  // the trial that did not pass again; there is no verdict then
};

// `improved` needs the whole interval of the gain above `margin`.
PairedTest run_paired_test(size_t challenger, size_t baseline, Goal goal, double margin, const Rerun& rerun);

}  // namespace rigfit::tune
