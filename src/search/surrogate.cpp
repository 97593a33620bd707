#include "search/surrogate.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>

namespace rigfit::tune {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;

constexpr float noise = 0.003F;
constexpr double usual_quantile = 0.42;
constexpr double most_excess = 0.2;  // of a log loss over the usual one
constexpr float hint_weight = 0.05F;
constexpr float hint_slope = 0.25F;
constexpr float hint_trust = 0.3F;
constexpr size_t least_for_hint = 8;
constexpr Index most_observations = 400;  // beyond this the worse half is dropped, which bounds time and memory

// Expected improvement in units of the deviation, at a lead of `z` deviations.
float improvement(float z) {
  constexpr int steps = 64;
  constexpr int reach = 12;
  static const std::vector<float> table = [] {
    std::vector<float> values;
    for (int i = -reach * steps; i <= reach * steps + 1; ++i) {
      const double x = static_cast<double>(i) / steps;
      values.push_back(static_cast<float>(x * std::erfc(-x / std::numbers::sqrt2) / 2 +
                                          std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi)));
    }
    return values;
  }();
  if (z >= reach) return z;
  const float place = (std::max<float>(z, -reach) + reach) * steps;
  const auto below = static_cast<size_t>(place);
  return table[below] + (table[below + 1] - table[below]) * (place - static_cast<float>(below));
}

}  // namespace

class Surrogate::Model {
 public:
  explicit Model(std::vector<Axis> axes) : axes_(std::move(axes)), points_(0, std::ssize(axes_)) {}

  void add(const std::vector<float>& coordinates) {
    const Index width = points_.cols();
    const Index added = std::ssize(coordinates) / width;
    points_.conservativeResize(points_.rows() + added, width);
    points_.bottomRows(added) = Eigen::Map<const MatrixXf>(coordinates.data(), width, added).transpose();
    varying_.clear();
    for (Index axis = 0; axis < width; ++axis) {
      if ((points_.col(axis).array() != points_(0, axis)).any()) varying_.push_back(axis);
    }
    tried_.resize(points_.rows());
    if (hint_.size() > 0) hint_.conservativeResizeLike(ArrayXf::Zero(points_.rows()));
    absorbed_ = 0;
  }

  void observe(Index candidate, std::optional<double> loss) {
    tried_[candidate] = true;
    seen_.push_back({candidate, loss});
    if (std::ssize(seen_) < most_observations) return;
    std::stable_sort(seen_.begin(), seen_.end(),
                     [](const auto& a, const auto& b) { return a.loss && (!b.loss || a.loss < b.loss); });
    seen_.resize(seen_.size() / 2);
    absorbed_ = 0;
  }

  void turn_into_prior() {
    if (seen_.size() >= least_for_hint) {
      update();
      hint_ = mean_ / std::max(1e-6F, std::sqrt(mean_.square().mean()));
    }
    seen_.clear();
    tried_.assign(tried_.size(), false);
    absorbed_ = 0;
  }

  std::optional<size_t> most_promising(double exploration) {
    update();
    const auto best = static_cast<float>(fitted_.size() > 0 ? fitted_.minCoeff() : 0);
    const ArrayXf deviation = variance_.max(1e-6F).sqrt() * static_cast<float>(scale_ * exploration);
    ArrayXf lead = best - mean_;
    // As far as nothing is known here, the other device's shape is taken to hold.
    if (hint_.size() > 0) lead -= hint_trust * static_cast<float>(scale_) * hint_ * variance_;
    lead /= deviation;
    std::optional<size_t> choice;
    float highest = -1;
    for (Index i = 0; i < points_.rows(); ++i) {
      const float gain = deviation[i] * improvement(lead[i]);
      if (gain > highest && !tried_[i]) {
        highest = gain;
        choice = i;
      }
    }
    return choice;
  }

 private:
  struct Observation {
    Index candidate;
    std::optional<double> loss;
  };

  // Log losses less the usual one, which is the prior mean. Those above it level off: how bad a bad configuration is
  // should hardly shape the model. A failure counts as the worst success, or as usual if that is worse.
  [[nodiscard]] VectorXd targets() const {
    const auto all = [&](auto test) {
      return std::all_of(seen_.begin(), seen_.end(), [&](const auto& one) { return !one.loss || test(*one.loss); });
    };
    const bool one_sign = all([](double loss) { return loss > 0; }) || all([](double loss) { return loss < 0; });
    const auto scaled = [&](double loss) {
      return one_sign ? std::copysign(1, loss) * std::log(std::abs(loss)) : loss;
    };
    // Later on the usual loss moves only now and then, since each move costs a pass over the whole pool.
    const size_t counted = seen_.size() < 48 ? seen_.size() : seen_.size() / 8 * 8;
    std::vector<double> sorted;
    for (size_t i = 0; i < counted; ++i) {
      if (seen_[i].loss) sorted.push_back(scaled(*seen_[i].loss));
    }
    std::sort(sorted.begin(), sorted.end());
    double usual = 0;
    if (!sorted.empty()) {
      // Where most fail, a failure must be far worse than any success, or nothing would lead away from them.
      usual = 2 * sorted.size() < counted
                  ? sorted.back() + 0.5
                  : sorted[static_cast<size_t>(static_cast<double>(sorted.size()) * usual_quantile)];
    }
    const auto levelled = [&](double loss) {
      return loss < usual ? loss - usual : -most_excess * std::expm1(usual - loss);
    };
    VectorXd values = VectorXd::Zero(std::ssize(seen_));
    for (Index i = 0; i < values.size(); ++i) {
      if (const auto& loss = seen_[i].loss) {
        values[i] = sorted.empty() ? -1 : levelled(scaled(*loss));
      } else if (!sorted.empty()) {
        values[i] = levelled(std::max(usual, sorted.back()));
      }
    }
    return values;
  }

  [[nodiscard]] ArrayXf covariances(Index candidate) const {
    ArrayXf distance = ArrayXf::Zero(points_.rows());
    for (const Index axis : varying_) {
      const auto apart = (points_.col(axis).array() - points_(candidate, axis)).abs();
      distance += axes_[axis].slope * apart + (apart * 1e30F).min(axes_[axis].step);
    }
    if (hint_.size() == 0) return (-distance).exp();
    // What was good on the other device may be good here, in proportion or in its own way.
    return (-distance - hint_slope * (hint_ - hint_[candidate]).abs()).exp() + hint_weight * hint_[candidate] * hint_;
  }

  void absorb(Index position) {
    const Index candidate = seen_[position].candidate;
    const Eigen::VectorXf known = basis_.row(candidate).head(position);
    const float pivot = std::sqrt(std::max(variance_[candidate], 0.0F) + noise);
    factor_.row(position).head(position) = known.cast<double>();
    factor_(position, position) = pivot;
    basis_.col(position) = covariances(candidate).matrix();
    basis_.col(position).noalias() -= basis_.leftCols(position) * known;
    basis_.col(position) /= pivot;
    variance_ -= basis_.col(position).array().square();
  }

  void update() {
    const VectorXd values = targets();
    const Index count = values.size();
    if (absorbed_ == 0) {
      variance_ = ArrayXf::Ones(points_.rows());
      if (hint_.size() > 0) variance_ += hint_weight * hint_.square();
      basis_.resize(points_.rows(), most_observations);  // untouched pages cost nothing
    }
    const Index unchanged = absorbed_ > 0 && values.head(absorbed_) == fitted_ ? absorbed_ : 0;
    for (; absorbed_ < count; ++absorbed_) absorb(absorbed_);
    const VectorXd weights = factor_.topLeftCorner(count, count).triangularView<Eigen::Lower>().solve(values);
    if (unchanged == 0) mean_ = ArrayXf::Zero(points_.rows());
    mean_ += (basis_.middleCols(unchanged, count - unchanged) * weights.tail(count - unchanged).cast<float>()).array();
    scale_ = std::max(1e-6, weights.norm() / std::sqrt(std::max<Index>(count, 1)));
    fitted_ = values;
  }

  std::vector<Axis> axes_;
  std::vector<Index> varying_;  // the axes on which the candidates differ
  MatrixXf points_;
  ArrayXf hint_;  // by candidate: another device's predicted loss
  std::vector<bool> tried_;
  std::vector<Observation> seen_;
  Index absorbed_ = 0;  // how many of them the members below reflect
  MatrixXd factor_ = MatrixXd::Zero(most_observations, most_observations);
  MatrixXf basis_;  // the pool's covariances with the observations, times the factor's inverse
  VectorXd fitted_;
  ArrayXf mean_;
  ArrayXf variance_;
  double scale_ = 1;
};

Surrogate::Surrogate(std::vector<Axis> axes) : model_(std::make_unique<Model>(std::move(axes))) {}
Surrogate::~Surrogate() = default;
void Surrogate::add_candidates(const std::vector<float>& coordinates) { model_->add(coordinates); }
void Surrogate::observe(size_t candidate, std::optional<double> loss) {
  model_->observe(static_cast<Index>(candidate), loss);
}
void Surrogate::turn_into_prior() { model_->turn_into_prior(); }
std::optional<size_t> Surrogate::most_promising(double exploration) { return model_->most_promising(exploration); }

}  // namespace rigfit::tune
