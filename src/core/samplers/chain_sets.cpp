// A Metropolis move between modes that no single line joins, as those of x, x^2 and x^3 are. The
// prior standard deviations of a set of coordinates, over sigma, grow by a common factor, with the
// coordinates themselves integrated out. sigma^2 keeps its ratio to the sum of squares, and the
// other coordinates keep their prior variances. All of it is a shear in logarithms.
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
  const double start = log_scale();
  const Vector sd = select_rows(local_, set).cwiseSqrt() * std::exp(start - log_variance_ / 2);
  const ScaledRidge from(routines, data, sd);
  const ScaledRidge to(routines, data, std::exp(step) * sd);
  const double before = model_.residual + from.squares;
  const double after = model_.residual + to.squares;
  const double noise_step = prior.variance.law ? std::log(after / before) : 0;
  // The global scale takes the whole of the step, or none of it, unless it must follow sigma.
  const double followed = random_.uniform() < 0.75 ? step + noise_step / 2 : 0;
  const double scale_step = prior.theta.law ? followed : prior.noise_power * noise_step / 2;
  const double log_theta =
      log_theta_ + (scale_step - prior.noise_power * noise_step / 2) / prior.theta_power;
  const double log_variance = log_variance_ + noise_step;
  Vector local = local_ * std::exp(-2 * scale_step);
  for (const Index j : set) local(j) *= std::exp(2 * step + noise_step);

  double gain = log_density(prior.family, local) - log_density(prior.family, local_) -
                (to.log_determinant - from.log_determinant + model_.df * noise_step +
                 after * std::exp(-log_variance) - before * std::exp(-log_variance_)) /
                    2;
  if (prior.theta.law)
    gain += prior.theta.law->log_kernel(log_theta) - prior.theta.law->log_kernel(log_theta_);
  if (prior.variance.law)
    gain += prior.variance.law->log_kernel(log_variance) -
            prior.variance.law->log_kernel(log_variance_);
  if (!(gain > std::log(random_.uniform())) || !is_in_range(start + scale_step, log_variance) ||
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
