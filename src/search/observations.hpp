#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace rigfit::tune {

// What the trials have shown, as the model is to see it.
class Observations {
 public:
  // Past this many the model is fitted only now and then, to a choice of them, which bounds time and memory.
  static constexpr size_t max_chosen = 256;

  struct Observation {
    size_t candidate;
    std::optional<double> loss;  // lower is better; empty is a failure
  };

  // True when the choice was made anew, and did not just grow or stay.
  bool add(const Observation& observation);
  void choose_anew();

  [[nodiscard]] size_t count() const { return all_.size(); }
  [[nodiscard]] const std::vector<Observation>& chosen() const { return chosen_; }

  // For each chosen one, its log loss less the usual one. Those above that level off: how bad a bad configuration is
  // should hardly shape the model. A failure counts as the worst success, or as usual if that is worse.
  [[nodiscard]] std::vector<double> targets() const;

 private:
  std::vector<Observation> all_;
  std::vector<Observation> chosen_;
  std::optional<double> best_;
  size_t count_at_choice_ = max_chosen;
  bool has_improved_ = false;  // since then
};

}  // namespace rigfit::tune
