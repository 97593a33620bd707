#pragma once

#include <deque>

#include "model/tuning.hpp"
#include "search/space.hpp"
#include "search/surrogate.hpp"

namespace rigfit::tune {

// Proposes points, never one twice, and the same ones for the same seed and observations.
class Search {
 public:
  Search(const Space& space, uint64_t seed, int64_t budget, const std::optional<Tuning>& prior);

  std::optional<Point> propose();                                // empty when nothing is left
  void observe(const Point& point, std::optional<double> loss);  // lower is better; empty is a failure

  [[nodiscard]] std::vector<Value> upcoming(size_t most) const;  // as far as no observation can change them
  [[nodiscard]] std::optional<int64_t> size() const {
    return listed_ ? std::optional(std::ssize(pool_)) : std::nullopt;
  }
  [[nodiscard]] int64_t prior_trials_used() const { return prior_trials_used_; }

 private:
  size_t candidate_for(const Point& point);
  void flush_pool();
  void start_from(const Tuning& prior);
  bool draw_pool(int64_t attempts_each);
  void sample_pool();
  std::optional<Point> neighbour_of(Point point);             // empty when it is not valid
  std::optional<size_t> draw_neighbour(const Point& centre);  // joins the pool
  std::optional<size_t> untried_near(const Point& centre);
  void grow_around(const Point& centre);
  [[nodiscard]] double exploration() const;

  const Space& space_;
  Random random_;
  Surrogate surrogate_;
  bool listed_ = false;
  bool exhaustive_ = false;
  std::vector<Point> pool_;            // sorted when the space is listed
  std::map<Point, size_t> positions_;  // when it is not
  size_t flushed_ = 0;                 // how many of the pool the surrogate has
  std::vector<bool> tried_;
  std::deque<size_t> opening_;
  std::optional<std::pair<double, Point>> best_;
  int64_t observed_ = 0;
  int64_t since_growth_ = 0;
  int64_t prior_trials_used_ = 0;
};

}  // namespace rigfit::tune
