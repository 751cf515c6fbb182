// The model's set-up and its evidence. Its posterior is in group_posterior.cpp.
#include "models/group_model.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// A column is aliased, or a response fitted exactly, if this share of its squared norm is left.
constexpr double kLostPivot = 1e-10;
constexpr double kExactFit = 1e-12;
// A precision below this share of the data's is lost in their sum.
constexpr double kLeastPrecision = 2e-14;

}  // namespace

GroupModel::GroupModel(const Runtime& runtime, const Summary& data, const GroupSummary& groups,
                       GaussianPrior prior, std::vector<GroupPrior> priors, Index blocks)
    : priors_(std::move(priors)) {
  build(runtime, data, groups, prior);
  const Indices shrunk = dense_->reduction().shrunk;
  shares_ = prior.shares.size() > 0 ? select_rows(prior.shares, shrunk)
                                    : Matrix::Zero(length(shrunk), blocks);
  for (Index j = 0; prior.shares.size() == 0 && j < length(shrunk); ++j)
    shares_(j, prior.membership.empty() ? 0 : prior.membership[shrunk[j]]) = 1;
  size_ = dense_->size();
  for (Index k = 0; k < length(priors_) && priors_[k].is_flat(); ++k)
    size_ = dense_->size() + layout_->first[k + 1];

  // A dense coefficient that the flat effects explain is taken out before the others are whitened.
  prior.held = find_aliased(runtime, data.weight);
  if (!prior.held.empty()) {
    const Vector unseen = unseen_;
    build(runtime, data, groups, prior);
    find_aliased(runtime, data.weight);
    unseen_ = unseen;
  }
  find_facts(runtime, only_ ? only_->terms.squares : system_->squares);
  find_ranges(blocks);
}

void GroupModel::build(const Runtime& runtime, const Summary& data, const GroupSummary& groups,
                       const GaussianPrior& prior) {
  only_.reset();
  const Reduction& reduction = dense_.emplace(runtime, data, prior, 1.0).reduction();
  layout_.emplace(runtime, groups, priors_, length(reduction.free) + length(reduction.shrunk));
  system_.emplace(runtime, data, groups, priors_, *layout_, *dense_);
}

// Solves with every lambda infinite. Returns the dense coordinates that are newly found aliased.
Indices GroupModel::find_aliased(const Runtime& runtime, double weight) {
  const Reduction& reduction = dense_->reduction();
  const Index p = dense_->size();
  const Index effects = layout_->effects();
  Random random(0, 0);
  facts_.aliased = reduction.aliased;
  facts_.flat = reduction.flat_count + size_ - p - system_->held;
  unseen_ = Vector::Zero(size_);
  if (!reduction.aliased.empty()) {
    Vector amounts = reduction.alias_size;
    for (Index k = 0; k < amounts.size(); ++k)
      amounts(k) = (1 + random.uniform()) * (amounts(k) > 0 ? std::sqrt(weight) / amounts(k) : 1);
    const Matrix free =
        -product(runtime, reduction.inverse, product(runtime, reduction.alias_coupling, amounts));
    Matrix coordinates =
        to_coordinates(runtime, reduction, free.transpose(), Matrix::Zero(1, shares_.rows()));
    for (Index k = 0; k < amounts.size(); ++k) coordinates(0, reduction.aliased[k]) = amounts(k);
    unseen_.head(p) = dense_->prior().transform.apply(runtime, coordinates).transpose();
  }
  if (size_ == p) return {};

  Bordered a = system_->gram;
  const Vector diagonal = a.whole_diagonal();
  const Vector floor = kLostPivot * diagonal;
  for (Index j = size_ - p; j < effects; ++j) a(layout_->position[j], layout_->position[j]) = kHeld;
  for (Index j = floor.size() - shares_.rows(); j < floor.size(); ++j) a(j, j) = kHeld;
  Solution flat = solved(runtime, std::move(a), 0, &floor);
  Indices held;
  Vector direction = Vector::Zero(floor.size());
  for (const Index j : flat.factor.skipped()) {
    direction(j) = kSkippedPivot * (1 + random.uniform()) *
                   (diagonal(j) > 0 ? std::sqrt(weight / diagonal(j)) : 1);
    if (j >= effects) held.push_back(reduction.free[j - effects]);
  }
  for (Index j = 0; !flat.factor.skipped().empty() && j < size_ - p; ++j) {
    if (direction(layout_->position[j]) == 0) continue;
    system_->hold(layout_->position[j]);
    facts_.aliased.push_back(p + j);
    --facts_.flat;
    flat.terms.log_determinant -= 2 * std::log(kSkippedPivot);
  }
  if (!flat.factor.skipped().empty()) {
    flat.factor.backward(*runtime.routines, direction);
    unseen_ += to_coefficients(runtime, direction).head(size_);
  }
  only_ = std::make_shared<const Solution>(std::move(flat));
  std::sort(held.begin(), held.end());
  return held;
}

// Solves with every lambda zero.
void GroupModel::find_facts(const Runtime& runtime, double flat_squares) {
  const Index shrunk = dense_->size() + layout_->effects() - size_ + shares_.rows();
  double residual = flat_squares;
  if (shrunk > 0) {
    only_.reset();
    const Vector floor = kLostPivot * system_->gram.whole_diagonal();
    const Solution unshrunk = solved(runtime, system_->gram, 0, &floor);
    facts_.rank = shrunk - length(unshrunk.factor.skipped());
    residual = unshrunk.terms.squares;
    // Nearly dependent columns can spoil that, so a faint ridge has the last word on an exact fit.
    if (!(residual > 1e-3 * flat_squares)) {
      const Vector none = Vector::Zero(floor.size());
      Bordered a = system_->gram;
      for (Index j = 0; j < floor.size(); ++j) a(j, j) += floor(j);
      const double bound = solved(runtime, std::move(a), 0, &none).terms.squares;
      if (bound > 1e3 * kLostPivot * system_->squares) residual = bound;
    }
  }
  const double rounding = kExactFit * system_->squares;
  facts_.residual = residual > rounding ? residual : 0;
  facts_.explained = flat_squares - residual > rounding ? flat_squares - residual : 0;
  if (only_ && facts_.residual == 0) {
    Solution exact = *only_;
    exact.terms.squares = 0;
    only_ = std::make_shared<const Solution>(std::move(exact));
  }
}

void GroupModel::find_ranges(Index blocks) {
  ranges_.assign(blocks, {std::numeric_limits<double>::infinity(), 0});
  const auto include = [&](Index block, double lambda) {
    if (lambda > 0)
      ranges_[block] = {std::min(ranges_[block][0], lambda), std::max(ranges_[block][1], lambda)};
  };
  const Vector diagonal = system_->gram.whole_diagonal();
  for (Index k = 0; k < length(priors_); ++k) {
    const GroupPrior& prior = priors_[k];
    for (Index j = layout_->first[k]; !prior.is_flat() && j < layout_->first[k + 1];
         j += prior.width()) {
      for (Index c = 0; c < prior.width(); ++c)
        include(prior.blocks[c], diagonal(layout_->position[j] + c));
    }
    for (const GroupPrior::Correlation& partial : prior.correlations)
      ranges_[partial.block] = {0.5, 2};
  }
  for (Index j = 0; j < shares_.rows(); ++j) {
    for (Index b = 0; b < blocks; ++b) {
      if (shares_(j, b) > 1e-6 * shares_.row(j).maxCoeff())
        include(b, diagonal.tail(shares_.rows())(j) / shares_(j, b));
    }
  }
}

GroupModel::Solution GroupModel::solved(const Runtime& runtime, Bordered a, double log_prior,
                                        const Vector* floor) const {
  Solution out{{runtime, std::move(a), floor}, system_->response, {}};
  out.factor.forward(*runtime.routines, out.white);
  out.terms = {out.factor.log_determinant() - log_prior -
                   static_cast<double>(system_->held) * std::log(kHeld),
               std::max(system_->squares - out.white.squaredNorm(), 0.0)};
  return out;
}

std::shared_ptr<const GroupModel::Solution> GroupModel::solve(const Runtime& runtime,
                                                              const Vector& lambda) const {
  if (only_) return only_;
  Bordered a = system_->gram;
  const Vector precision = shares_.lazyProduct(lambda);
  // The prior's determinant keeps its true lambdas, so the density falls away smoothly beyond the
  // least.
  auto shrunk = a.tail.diagonal().tail(precision.size());
  shrunk += precision.cwiseMax(kLeastPrecision * shrunk);
  double log_prior = precision.array().log().sum();
  for (Index k = 0; k < length(priors_); ++k) {
    if (priors_[k].is_flat()) continue;
    Vector bounded = lambda;
    double lost = 0;
    for (const Index b : priors_[k].blocks) {
      bounded(b) = std::max(lambda(b), kLeastPrecision * ranges_[b][1]);
      if (bounded(b) > lambda(b)) lost += std::log(bounded(b) / lambda(b));
    }
    const GroupPrior::Precision own = priors_[k].precision(bounded);
    const Index r = own.matrix.rows();
    for (Index j = layout_->first[k]; j < layout_->first[k + 1]; j += r) {
      const Index at = layout_->position[j];
      for (Index c = 0; c < r; ++c) {
        for (Index b = 0; b <= c; ++b) a(at + c, at + b) += own.matrix(c, b);
      }
    }
    log_prior += static_cast<double>(layout_->first[k + 1] - layout_->first[k]) /
                 static_cast<double>(r) * (own.log_determinant - lost);
  }
  return std::make_shared<const Solution>(solved(runtime, std::move(a), log_prior, nullptr));
}

Vector GroupModel::Solution::mean(const Runtime& runtime) const {
  Vector out = white;
  factor.backward(*runtime.routines, out);
  return out;
}

// Large factors are found one at a time, by all the threads, so that memory does not multiply.
void GroupModel::for_each_node(
    const Runtime& runtime, const Matrix& lambda, double extra,
    const std::function<void(Index, const Solution&, const Runtime&)>& task) const {
  const double all =
      layout_->pattern->tail() > 3000 ? 0 : (flops() + extra) * static_cast<double>(lambda.rows());
  parallel_for(runtime, lambda.rows(), all, [&](Index k, const Runtime& inner) {
    task(k, *solve(inner, lambda.row(k).transpose()), inner);
  });
}

std::vector<GaussianTerms> GroupModel::terms(const Runtime& runtime, const Matrix& lambda) const {
  std::vector<GaussianTerms> out(lambda.rows());
  for_each_node(runtime, lambda, 0,
                [&](Index k, const Solution& at, const Runtime&) { out[k] = at.terms; });
  return out;
}

Expansion GroupModel::expand(const Runtime& runtime, const Vector& lambda) const {
  const std::shared_ptr<const Solution> at = solve(runtime, lambda);
  return {at->terms,
          [this, at, lambda](const Runtime& later) { return slopes(later, lambda, *at); }};
}

// A change dP in the prior's precision changes log |Omega_n| by tr(dP Omega_n^-1), and the squares
// by mu' dP mu. A grouping's dP is small enough to find by differences.
std::vector<GaussianTerms> GroupModel::slopes(const Runtime& runtime, const Vector& lambda,
                                              const Solution& at) const {
  std::vector<GaussianTerms> out(lambda.size(), {0, 0});
  const Vector mean = at.mean(runtime);
  const BorderedInverse inverse(runtime, at.factor);
  const Index shrunk = shares_.rows();
  const Array precision = shares_.lazyProduct(lambda);
  const Array excess = inverse.corner().diagonal().tail(shrunk).array() - precision.inverse();
  for (Index b = 0; b < lambda.size(); ++b)
    out[b] = {lambda(b) * shares_.col(b).dot(excess.matrix()),
              lambda(b) * shares_.col(b).dot(mean.tail(shrunk).cwiseAbs2())};
  for (Index k = 0; k < length(priors_); ++k) {
    const GroupPrior& prior = priors_[k];
    if (prior.is_flat()) continue;
    const Index r = prior.width();
    const Matrix root = prior.root(lambda);
    const double levels =
        static_cast<double>(layout_->first[k + 1] - layout_->first[k]) / static_cast<double>(r);
    Matrix variances = -levels * root.lazyProduct(root.transpose());
    Matrix squares = Matrix::Zero(r, r);
    for (Index j = layout_->first[k]; j < layout_->first[k + 1]; j += r) {
      const Index first = layout_->position[j];
      for (Index c = 0; c < r; ++c) {
        for (Index b = 0; b < r; ++b) {
          variances(b, c) += inverse(first + b, first + c);
          squares(b, c) += mean(first + b) * mean(first + c);
        }
      }
    }
    Indices blocks = prior.blocks;
    for (const GroupPrior::Correlation& partial : prior.correlations)
      blocks.push_back(partial.block);
    for (const Index b : blocks) {
      constexpr double kStep = 1e-4;
      const auto moved = [&](double step) {
        Vector near = lambda;
        near(b) *= std::exp(step);
        return prior.precision(near).matrix;
      };
      const Matrix change = (moved(kStep) - moved(-kStep)) / (2 * kStep);
      out[b] = {change.cwiseProduct(variances).sum(), change.cwiseProduct(squares).sum()};
    }
  }
  return out;
}

}  // namespace conjugate
