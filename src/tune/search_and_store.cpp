#include "tune/search_and_store.hpp"

#include "base/fields.hpp"
#include "base/format.hpp"
#include "model/record_secrets.hpp"

namespace rigfit::tune {

Tuning search_and_store(const Job& job, PendingResult& pending, const TuningSteps& steps, TuneOptions options) {
  options.goal = job.goal;
  options.budget = job.budget;
  options.search_seconds = job.search_seconds;
  options.seed = job.seed;
  options.margin = job.margin;
  options.baseline = job.baseline;
  Tuning tuning;
  try {
    tuning = steps.search(options);
  } catch (const InputError& error) {
    // As when the baseline fails. An earlier winner that has just failed must not stay.
    tuning.interrupted = true;
    if (steps.trials_so_far) tuning.trials = steps.trials_so_far();
    pending.conclude(tuning);
    throw InputError(error.line(), steps.secrets.masked(error.cause()), error.file(), error.kind());
  }

  pending.describe_in(tuning);
  tuning.unit = job.unit;
  steps.complete(tuning);
  try {
    pending.conclude(tuning);
  } catch (const Error& error) {
    if (!steps.may_go_unstored) throw;
    options.warn(formatted("{}; the result is not stored", error.what()));
  }
  return decoded<Tuning>(without_secrets(encode(tuning), steps.secrets));  // a journal of release 0.1 may hold some
}

}  // namespace rigfit::tune
