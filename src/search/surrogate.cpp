#include "search/surrogate.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "search/observations.hpp"

// Gaussian process regression with an exponential kernel and fixed length scales (see axes.cpp).
//
// Let L be the Cholesky factor of the observations' covariance, and K the covariances between the pool and the
// observations. The model keeps B = K L^-T, as `basis_`. The posterior mean is then B (L^-1 y), and a candidate's
// variance is its prior variance less the squares in its row of B. A new observation adds one row to L and one column
// to B, and leaves the rest as it is.
//
// Another device's results become a "hint": its predicted loss for each candidate. The kernel takes that as one more
// input, so the model learns from this device's trials how far the hint holds.
namespace rigfit::tune {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;

// The variance of a measurement, as a share of the prior's. It also keeps the factor well conditioned in floats.
constexpr float noise = 0.003F;
// The hint's three effects are all weak, so that a few trials outweigh a hint that misleads.
constexpr float hint_weight = 0.05F;  // the prior variance of a loss in proportion to the hint
constexpr float hint_slope = 0.25F;   // how quickly candidates with different hints stop being alike
constexpr float hint_trust = 0.3F;    // how much of the hint is believed where nothing has been measured
constexpr size_t min_for_hint = 8;    // fewer trials than a search's random opening show no shape
constexpr auto max_fitted = static_cast<Index>(Observations::max_chosen);
// In deviations. Late in a search this favours uncertain neighbours of good points, but not the far unknown.
constexpr float optimism = 1.5F;

// Expected improvement in units of the deviation, at a lead of `z` deviations. It is interpolated in a table,
// since each step needs it for the whole pool.
float improvement(float z) {
  constexpr int steps = 64;  // for each deviation
  constexpr int reach = 12;  // beyond that it equals 0 or `z`, to a float's precision
  static const std::vector<float> table = [] {
    std::vector<float> values;
    for (int i = -reach * steps; i <= reach * steps + 1; ++i) {
      const double x = static_cast<double>(i) / steps;
      values.push_back(static_cast<float>(x * std::erfc(-x / std::numbers::sqrt2) / 2 +
                                          std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi)));
    }
    return values;
  }();
  if (z >= reach || std::isnan(z)) return z;
  const float place = (std::max<float>(z, -reach) + reach) * steps;
  const auto below = static_cast<size_t>(place);
  return table[below] + (table[below + 1] - table[below]) * (place - static_cast<float>(below));
}

// Eigen would read up to 127 columns at once, which is more streams than a CPU prefetches from memory.
void add_product(Eigen::Ref<Eigen::VectorXf> sum, const Eigen::Ref<const MatrixXf>& matrix,
                 const Eigen::VectorXf& factors) {
  constexpr Index streams = 4;
  for (Index first = 0; first < matrix.cols(); first += streams) {
    const Index count = std::min(streams, matrix.cols() - first);
    sum.noalias() += matrix.middleCols(first, count) * factors.segment(first, count);
  }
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
  }

  void observe(size_t candidate, std::optional<double> loss) {
    tried_[candidate] = true;
    if (seen_.add({candidate, loss})) start_afresh();
  }

  void turn_into_prior() {
    if (seen_.count() >= min_for_hint) {
      seen_.choose_anew();
      start_afresh();
      update();
      hint_ = mean_ / std::max(1e-6F, std::sqrt(mean_.square().mean()));
    }
    seen_ = {};
    tried_.assign(tried_.size(), false);
    start_afresh();
  }

  std::optional<size_t> most_promising(double exploration) {
    update();
    const auto best = static_cast<float>(fitted_.size() > 0 ? fitted_.minCoeff() : 0);
    const ArrayXf deviation = variance_.max(1e-6F).sqrt() * static_cast<float>(scale_);
    ArrayXf gain = best - mean_;
    // As far as nothing is known here, the other device's shape is taken to hold.
    if (hint_.size() > 0) gain -= hint_trust * static_cast<float>(scale_) * hint_ * variance_;
    if (seen_.count() > Observations::max_chosen) {
      // Between fits, expected improvement would spend every trial on one unknown region. Every other trial refines.
      if (seen_.count() % 2 == 0) gain += optimism * deviation;
    } else {
      const ArrayXf widened = deviation * static_cast<float>(exploration);
      gain = widened * (gain / widened).eval().unaryExpr([](float lead) { return improvement(lead); });
    }
    std::optional<size_t> choice;
    for (Index i = 0; i < gain.size(); ++i) {
      if ((!choice || gain[i] > gain[static_cast<Index>(*choice)]) && !tried_[i]) choice = i;
    }
    return choice;
  }

 private:
  void start_afresh() { absorbed_ = covered_ = 0; }

  [[nodiscard]] Index candidate_at(Index position) const {
    return static_cast<Index>(seen_.chosen()[position].candidate);
  }

  // With the candidates from `first` on.
  [[nodiscard]] ArrayXf covariances(Index candidate, Index first) const {
    const Index count = points_.rows() - first;
    ArrayXf distance = ArrayXf::Zero(count);
    for (const Index axis : varying_) {
      const auto apart = (points_.col(axis).tail(count).array() - points_(candidate, axis)).abs();
      // The huge factor and the minimum give `step` wherever the two differ, in a form that Eigen vectorises.
      distance += axes_[axis].slope * apart + (apart * 1e30F).min(axes_[axis].step);
    }
    if (hint_.size() == 0) return (-distance).exp();
    // What was good on the other device may be good here, in proportion or in its own way.
    const auto hint = hint_.tail(count);
    return (-distance - hint_slope * (hint - hint_[candidate]).abs()).exp() + hint_weight * hint_[candidate] * hint;
  }

  // An observation's column of the basis, for the candidates from `first` on.
  void fill_column(Index position, Index first) {
    auto rows = basis_.middleRows(first, points_.rows() - first);
    const Eigen::VectorXf known = factor_.row(position).head(position).cast<float>();
    rows.col(position) = covariances(candidate_at(position), first).matrix();
    add_product(rows.col(position), rows.leftCols(position), -known);
    rows.col(position) /= static_cast<float>(factor_(position, position));
    variance_.tail(rows.rows()) -= rows.col(position).array().square();
  }

  void cover_new_candidates() {
    const Index size = points_.rows();
    const Index added = size - covered_;
    if (size > basis_.rows()) {
      MatrixXf larger(std::max(size, basis_.rows() * 3 / 2), max_fitted);  // untouched pages cost nothing
      larger.topLeftCorner(covered_, absorbed_) = basis_.topLeftCorner(covered_, absorbed_);
      basis_.swap(larger);
    }
    variance_.conservativeResize(size);
    variance_.tail(added) = 1;
    if (hint_.size() > 0) variance_.tail(added) += hint_weight * hint_.tail(added).square();
    for (Index position = 0; position < absorbed_; ++position) fill_column(position, covered_);
    mean_.conservativeResize(size);
    mean_.tail(added) = basis_.block(covered_, 0, added, absorbed_) * weights_.head(absorbed_);
    covered_ = size;
  }

  void absorb(Index position) {
    const Index candidate = candidate_at(position);
    factor_.row(position).head(position) = basis_.row(candidate).head(position).cast<double>();
    factor_(position, position) = std::sqrt(std::max(variance_[candidate], 0.0F) + noise);
    fill_column(position, 0);
  }

  void update() {
    if (covered_ < points_.rows()) cover_new_candidates();
    const std::vector<double> targets = seen_.targets();
    const VectorXd values = VectorXd::Map(targets.data(), std::ssize(targets));
    const Index count = values.size();
    const Index unchanged = absorbed_ > 0 && values.head(absorbed_) == fitted_ ? absorbed_ : 0;
    for (; absorbed_ < count; ++absorbed_) absorb(absorbed_);
    weights_ = factor_.topLeftCorner(count, count).triangularView<Eigen::Lower>().solve(values).cast<float>();
    if (unchanged == 0) mean_.setZero();
    add_product(mean_, basis_.block(0, unchanged, covered_, count - unchanged), weights_.tail(count - unchanged));
    scale_ = std::max(1e-6, weights_.norm() / std::sqrt(std::max<Index>(count, 1)));
    fitted_ = values;
  }

  std::vector<Axis> axes_;
  std::vector<Index> varying_;  // the axes on which the candidates differ
  MatrixXf points_;
  ArrayXf hint_;  // by candidate: another device's predicted loss
  std::vector<bool> tried_;
  Observations seen_;
  Index absorbed_ = 0;  // how many of the chosen observations the members below reflect
  Index covered_ = 0;   // and for how many candidates
  MatrixXd factor_ = MatrixXd::Zero(max_fitted, max_fitted);
  MatrixXf basis_;  // the pool's covariances with the observations, times the factor's inverse
  VectorXd fitted_;
  Eigen::VectorXf weights_;
  ArrayXf mean_;
  ArrayXf variance_;
  double scale_ = 1;
};

Surrogate::Surrogate(std::vector<Axis> axes) : model_(std::make_unique<Model>(std::move(axes))) {}
Surrogate::~Surrogate() = default;
void Surrogate::add_candidates(const std::vector<float>& coordinates) { model_->add(coordinates); }
void Surrogate::observe(size_t candidate, std::optional<double> loss) { model_->observe(candidate, loss); }
void Surrogate::turn_into_prior() { model_->turn_into_prior(); }
std::optional<size_t> Surrogate::most_promising(double exploration) { return model_->most_promising(exploration); }

}  // namespace rigfit::tune
