// A Metropolis move between modes that no single line joins, as those of x, x^2 and x^3 are. The
// prior standard deviations of a set of coordinates, over sigma, grow by a common factor, with the
// coordinates themselves integrated out. sigma^2 keeps its ratio to the sum of squares, and the
// block's other coordinates keep their prior variances. All of it is a shear in logarithms.
#include <algorithm>
#include <cmath>

#include "linalg/linalg.h"
#include "samplers/chain.h"

namespace conjugate {
namespace {

// The ridge regression of the last column of `data` on the others, scaled by `sd`.
struct ScaledRidge {
  ScaledRidge(const Routines& routines, const Matrix& data, const Vector& sd)
      : factor(Matrix::Zero(data.rows() + sd.size(), data.cols())) {
    const Index k = sd.size();
    factor.topLeftCorner(data.rows(), k) = data.leftCols(k) * sd.asDiagonal();
    factor.col(k).head(data.rows()) = data.col(k);
    factor.bottomLeftCorner(k, k).setIdentity();
    routines.triangularise(view(factor));
    log_determinant = 2 * factor.diagonal().head(k).array().abs().log().sum();
    squares = factor(k, k) * factor(k, k);
  }

  Matrix factor;
  double log_determinant;
  double squares;
};

// The density of the logarithms of local variances.
double log_density(Family family, const Array& local) {
  if (family == Family::kLasso) return (local.log() - local / 2).sum();
  return (local.log() / 2 - local.log1p()).sum();
}

}  // namespace

void Chain::rescale_set(const Runtime& runtime, const Direction& direction) {
  const Routines& routines = *runtime.routines;
  const LocalScalePrior& prior = model_.prior;
  const Indices& set = direction.columns;
  const Index k = length(set);
  Matrix data(model_.z.rows(), k + 1);
  data << select_columns(model_.z, set), residual_;
  data.col(k) += data.leftCols(k).lazyProduct(select_rows(z_, set));

  const double weakness = std::max(direction.squares / model_.squares(set.back()), 1e-20);
  const double step = (2 * random_.uniform() - 1) * (4 - std::log(weakness) / 2);
  const Index block = model_.block[set.back()];
  const double start = log_scale(block);
  const Vector sd = select_rows(local_, set).cwiseSqrt() * std::exp(start - log_variance_ / 2);
  const ScaledRidge from(routines, data, sd);
  const ScaledRidge to(routines, data, std::exp(step) * sd);
  const double before = model_.residual + from.squares;
  const double after = model_.residual + to.squares;
  const double noise_step = prior.variance.law ? std::log(after / before) : 0;
  const double log_variance = log_variance_ + noise_step;
  Vector scales(model_.block_count());
  follow_noise(log_variance, scales);
  // The block's scale takes the whole of the step, or none of it, unless it must follow sigma.
  if (random_.uniform() < 0.75 && prior.blocks[block].theta.law)
    scales(block) += step + noise_step / 2;
  const Indices& members = model_.members[block];
  Vector local = local_;
  const double shrink = std::exp(2 * (start - scales(block)));
  for (const Index j : members) local(j) *= shrink;
  for (const Index j : set) local(j) *= std::exp(2 * step + noise_step);

  Vector log_theta;
  double gain = hyperprior_gain(log_variance, scales, log_theta) +
                log_density(model_.family(block), select_rows(local, members)) -
                log_density(model_.family(block), select_rows(local_, members)) +
                model_.evidence.given({to.log_determinant, after}, std::exp(log_variance)) -
                model_.evidence.given({from.log_determinant, before}, variance());
  const Array spread = spreads(false);
  for (Index b = 0; b < spread.size(); ++b) {
    if (b != block)
      gain +=
          log_prior(b, spread(b), false, scales(b)) - log_prior(b, spread(b), false, log_scale(b));
  }
  if (!(gain > std::log(random_.uniform())) || !is_in_range(log_theta, log_variance) ||
      !(local.maxCoeff() < kLargestLocal && local.minCoeff() > 0))
    return;

  local_ = local;
  log_theta_ = log_theta;
  log_variance_ = log_variance;
  // The signs of the factor's rows are set by rounding, so the normals follow them.
  Vector drawn = to.factor.col(k).head(k) +
                 std::exp(log_variance_ / 2) *
                     random_.normals(k, 1).cwiseProduct(to.factor.diagonal().head(k).cwiseSign());
  solve_upper_vector(routines, to.factor, Use::kAsIs, drawn);
  for (Index i = 0; i < k; ++i) z_(set[i]) = std::exp(step) * sd(i) * drawn(i);
  refresh_residual(routines);
}

}  // namespace conjugate
