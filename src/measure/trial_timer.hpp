#pragma once

#include <functional>
#include <optional>

// Times one candidate of a search, for GEMM and for a user's kernel alike.
namespace rigfit {

struct TrialTiming {
  enum class Statistic {
    least,   // noise only ever adds time, so over a few short batches this ranks candidates best
    median,  // for a time that is itself reported
  };

  Statistic statistic = Statistic::median;
  double seconds = 0;         // that a trial may take
  double hopeless_ratio = 2;  // a candidate that is this many times slower than the best is not timed further
};

// `time_batch` runs the candidate and gives the seconds of one repeat. `best` is the search's best so far.
double time_trial(const std::function<double()>& time_batch, const TrialTiming& timing, std::optional<double> best);

}  // namespace rigfit
