#pragma once

#include "model/secrets.hpp"
#include "search/tuner.hpp"
#include "tune/pending_result.hpp"

namespace rigfit::tune {

// What differs between a job's programs and an application's own function.
struct TuningSteps {
  std::function<Tuning(const TuneOptions&)> search;
  std::function<void(Tuning&)> complete;              // adds the checks, and what else the record and the result need
  std::function<std::vector<Trial>()> trials_so_far;  // for when the search ends in an error; may be empty
  Secrets secrets;
  bool may_go_unstored = false;  // a store that cannot be written then costs only a warning
};

// The course of every tuning: search, describe the outcome, and store the winner or withdraw the earlier one. Of
// `options`, the job supplies the goal, budget, seed, margin and baseline. The record holds no secret.
Tuning search_and_store(const Job& job, PendingResult& pending, const TuningSteps& steps, TuneOptions options);

}  // namespace rigfit::tune
