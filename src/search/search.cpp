#include "search/search.hpp"

#include <algorithm>
#include <cmath>

#include "search/axes.hpp"

// Bayesian optimisation over a pool of candidates. A space within the budget is simply tried whole. Otherwise a few
// opening trials, random or another device's best, seed the surrogate, and each later trial is the candidate that it
// finds most promising. The pool is the whole space where that can be listed. For a larger space it starts as a random
// sample, and grows by neighbours of the best point so far.
namespace rigfit::tune {
namespace {

constexpr size_t random_openings = 8;      // enough for a first fit, and a small part of the default budget of 100
constexpr size_t openings_from_prior = 3;  // more than one, as the other device's best may not run here
// Each proposal takes time in proportion to the pool. These four end its growth at under 20,000 candidates.
constexpr int sampled_pool = 3000;
constexpr int neighbours_each_time = 250;
constexpr int64_t trials_between_growths = 4;
constexpr int64_t trials_of_growth = 256;
// These bound the time that is lost on constraints that almost nothing meets.
constexpr int64_t attempts_per_quick_draw = 2'000;
constexpr int64_t attempts_per_draw = 50'000;
constexpr int max_failed_draws = 20;
constexpr int max_walk_steps = 200'000;
constexpr int steps_between_samples = 10;  // or the sample would be a trail of near neighbours

}  // namespace

Search::Search(const Space& space, uint64_t seed, int64_t budget, const std::optional<Tuning>& prior)
    : space_(space), random_(seed), surrogate_(axes_of(space)) {
  if (auto all = space.list()) {
    listed_ = true;
    pool_ = std::move(*all);
    exhaustive_ = std::ssize(pool_) <= budget;
  } else {
    sample_pool();
  }
  tried_.resize(pool_.size());
  if (prior) start_from(*prior);
  const size_t wanted = std::min(pool_.size(), opening_.empty() ? random_openings : opening_.size());
  if (exhaustive_) {
    for (size_t next = 0; next < pool_.size(); ++next) opening_.push_back(next);
  }
  while (opening_.size() < wanted) {
    const size_t drawn = random_.below(pool_.size());
    if (std::find(opening_.begin(), opening_.end(), drawn) == opening_.end()) opening_.push_back(drawn);
  }
}

// False when too many draws failed.
bool Search::draw_pool(int64_t attempts_each) {
  int failed = 0;
  for (int i = 0; i < sampled_pool && failed < max_failed_draws; ++i) {
    if (const auto point = space_.draw(random_, attempts_each)) {
      candidate_for(*point);
    } else {
      ++failed;
    }
  }
  return failed < max_failed_draws;
}

// Where few draws are valid, a random walk from one valid point finds others far sooner. Only scattered points, which
// have no valid neighbours, need the long draws.
void Search::sample_pool() {
  if (draw_pool(attempts_per_quick_draw)) return;
  auto walker = space_.any_point();
  if (walker) candidate_for(*walker);
  for (int step = 0, moves = 0; walker && step < max_walk_steps && std::ssize(pool_) < sampled_pool; ++step) {
    auto next = neighbour_of(*walker);
    if (!next || next == walker) continue;
    walker = std::move(next);
    if (++moves % steps_between_samples == 0) candidate_for(*walker);
  }
  if (std::ssize(pool_) < sampled_pool / 10) draw_pool(attempts_per_draw);
}

size_t Search::candidate_for(const Point& point) {
  if (listed_) return static_cast<size_t>(std::lower_bound(pool_.begin(), pool_.end(), point) - pool_.begin());
  const auto [entry, added] = positions_.try_emplace(point, pool_.size());
  if (added) pool_.push_back(point);
  tried_.resize(pool_.size());
  return entry->second;
}

void Search::flush_pool() {
  std::vector<float> coordinates;
  for (; flushed_ < pool_.size(); ++flushed_) append_coordinates(space_, pool_[flushed_], coordinates);
  if (!coordinates.empty()) surrogate_.add_candidates(coordinates);
}

// Its figures only say where to look; everything is measured again.
void Search::start_from(const Tuning& prior) {
  std::vector<std::pair<double, size_t>> ranked;
  std::vector<std::pair<size_t, std::optional<double>>> seen;
  std::vector<Trial> trials = prior.trials;
  if (trials.empty() && prior.best) trials = {*prior.best};
  for (const Trial& trial : trials) {
    const auto point = space_.point_of(trial.config);
    if (!point) continue;
    const auto loss =
        trial.passed() ? std::optional(prior.goal == Goal::min ? *trial.value : -*trial.value) : std::nullopt;
    seen.emplace_back(candidate_for(*point), loss);
    if (loss) ranked.emplace_back(*loss, seen.back().first);
  }
  prior_trials_used_ = std::ssize(seen);
  flush_pool();
  for (const auto& [candidate, loss] : seen) surrogate_.observe(candidate, loss);
  surrogate_.turn_into_prior();
  std::sort(ranked.begin(), ranked.end());
  for (size_t i = 0; i < std::min(ranked.size(), openings_from_prior); ++i) opening_.push_back(ranked[i].second);
}

// A few parameters at a time, by steps of every size from one position to the whole range.
std::optional<Point> Search::neighbour_of(Point point) {
  do {
    const size_t axis = random_.below(point.size());
    const int64_t size = space_.parameters[axis].domain.size();
    const auto step = static_cast<int64_t>(std::pow(static_cast<double>(size), random_.between(0, 1)));
    point[axis] = std::clamp<int64_t>(point[axis] + (random_.below(2) == 0 ? step : -step), 0, size - 1);
  } while (random_.below(2) == 0);
  return space_.repair(point, random_) ? std::optional(std::move(point)) : std::nullopt;
}

std::optional<size_t> Search::draw_neighbour(const Point& centre) {
  const auto point = neighbour_of(centre);
  return point ? std::optional(candidate_for(*point)) : std::nullopt;
}

void Search::grow_around(const Point& centre) {
  for (int i = 0; i < neighbours_each_time; ++i) draw_neighbour(centre);
}

std::optional<size_t> Search::untried_near(const Point& centre) {
  for (int i = 0; i < neighbours_each_time; ++i) {
    if (const auto next = draw_neighbour(centre); next && !tried_[*next]) return next;
  }
  return std::nullopt;
}

std::vector<Value> Search::upcoming(size_t most) const {
  std::vector<Value> configs;
  for (auto next = opening_.begin(); next != opening_.end() && configs.size() < most; ++next) {
    if (!tried_[*next]) configs.push_back(space_.config_at(pool_[*next]));
  }
  return configs;
}

// The model's losses are levelled off, so it understates its deviations; most of all at first, with no prior to go by.
// The factors are empirical, and bench/tuning.py shows the effect of a change.
double Search::exploration() const {
  if (!listed_) return 8;  // neighbours lie so close that the search would creep
  if (prior_trials_used_ > 0) return 3.1;
  return 25 / std::sqrt(static_cast<double>(observed_ + 1));
}

std::optional<Point> Search::propose() {
  while (!opening_.empty() && tried_[opening_.front()]) opening_.pop_front();
  if (!opening_.empty()) return pool_[opening_.front()];
  if (exhaustive_ || pool_.empty()) return std::nullopt;
  const bool can_step = !listed_ && best_;
  if (can_step && observed_ <= trials_of_growth && since_growth_++ % trials_between_growths == 0)
    grow_around(best_->second);
  // Later the model's best guess is a nearest neighbour, which in so large a space is no step at all.
  const bool steps = can_step && observed_ > trials_of_growth && observed_ % 2 == 1;
  std::optional<size_t> choice = steps ? untried_near(best_->second) : std::nullopt;
  flush_pool();
  if (!choice) choice = surrogate_.most_promising(exploration());
  if (!choice && !listed_) choice = untried_near(Point(pool_[random_.below(pool_.size())]));  // the sample is used up
  return choice ? std::optional(pool_[*choice]) : std::nullopt;
}

void Search::observe(const Point& point, std::optional<double> loss) {
  const size_t candidate = candidate_for(point);
  tried_[candidate] = true;
  ++observed_;
  if (exhaustive_) return;
  flush_pool();
  surrogate_.observe(candidate, loss);
  if (loss && (!best_ || *loss < best_->first)) best_ = {*loss, point};
}

}  // namespace rigfit::tune
