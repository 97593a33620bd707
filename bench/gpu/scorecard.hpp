#pragma once

#include <functional>
#include <string>

#include "measure/benchmarks.hpp"

namespace rigfit {

// Prints a line for each target, and remembers whether any failed or could not be checked.
class Scorecard {
 public:
  static constexpr int failed_status = 1;
  static constexpr int incomplete_status = 2;

  void judge(const std::string& target, const std::string& evidence, bool met);
  void not_checked(const std::string& target, const std::string& reason);
  // A `check` that throws Error has failed, unless something that it needs is absent or unsupported.
  void attempt(const std::string& target, const std::function<void()>& check);

  // Every wrong result and every figure above its ceiling is a failure, whether a target reads that row or not.
  void vet(const Findings& findings);

  [[nodiscard]] int exit_status() const;

 private:
  bool has_failure_ = false;
  bool has_gap_ = false;
};

// A device under test.
struct Card {
  Bench& bench;
  Backend backend;
  Scorecard& score;

  // Vetted by the scorecard.
  [[nodiscard]] Findings findings_of(const std::string& benchmark) const;
  // The best figure with these params among its own. Throws Failure::unsupported if there is none.
  [[nodiscard]] Measurement best_figure(const std::string& benchmark, const Value::Object& params = {}) const;
};

}  // namespace rigfit
