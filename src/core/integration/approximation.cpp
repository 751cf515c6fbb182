#include "integration/approximation.h"

#include <algorithm>
#include <boost/math/constants/constants.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

#include "integration/quasi_random.h"
#include "linalg/linalg.h"

namespace conjugate {

double log_sum_exp(const Array& x) {
  const double top = x.maxCoeff();
  return std::isfinite(top) ? top + std::log((x - top).exp().sum()) : top;
}

Matrix positive_root(const Routines& routines, const Matrix& x, double least) {
  const Matrix identity = Matrix::Identity(x.rows(), x.cols());
  const Matrix finite = x.allFinite() ? x : identity;
  for (double added = 0;; added = std::max(2 * added, least)) {
    Matrix trial = finite + (added - least) * identity;
    if (!routines.cholesky(view(trial))) continue;
    trial = finite + added * identity;
    routines.cholesky(view(trial));
    return trial.triangularView<Eigen::Upper>();
  }
}

Matrix Lobe::place(const Runtime& runtime, const Matrix& standard) const {
  return product(runtime, standard, invert_upper(runtime, root), Use::kAsIs, Use::kTransposed)
             .rowwise() +
         centre.transpose();
}

Array Approximation::shares() const {
  Array out(length(lobes));
  for (Index k = 0; k < out.size(); ++k) out(k) = lobes[k].log_mass;
  return (out - log_sum_exp(out)).exp();
}

Matrix Approximation::points(const Runtime& runtime, Index count, const Random& random) const {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const Matrix uniform = sobol_points(count, dimension() + 2, random);
  Matrix standard = normal_quantiles(uniform.rightCols(dimension()));
  for (Index i = 0; std::isfinite(df) && i < count; ++i)
    standard.row(i) *=
        std::sqrt(df / 2 / boost::math::gamma_p_inv(df / 2, uniform(i, 0), InDoubles()));
  const Array share = shares();
  Matrix out = lobes[0].place(runtime, standard);
  for (Index k = 1; k < share.size(); ++k) {
    const Matrix placed = lobes[k].place(runtime, standard);
    for (Index i = 0; i < count; ++i) {
      if (uniform(i, 1) > share.head(k).sum()) out.row(i) = placed.row(i);
    }
  }
  return out;
}

Matrix Approximation::log_lobes(const Runtime& runtime, const Matrix& points) const {
  const double half = static_cast<double>(dimension()) / 2;
  const double pi = boost::math::constants::pi<double>();
  const Array share = shares();
  Matrix out(points.rows(), share.size());
  for (Index k = 0; k < share.size(); ++k) {
    const Array squares =
        row_squares(product(runtime, points.rowwise() - lobes[k].centre.transpose(), lobes[k].root,
                            Use::kAsIs, Use::kTransposed));
    out.col(k) = std::isfinite(df)
                     ? Array(std::lgamma(df / 2 + half) - std::lgamma(df / 2) -
                             half * std::log(df * pi) - (df / 2 + half) * (squares / df).log1p())
                     : Array(-half * std::log(2 * pi) - squares / 2);
    out.col(k).array() += std::log(share(k)) - lobes[k].log_volume();
  }
  return out;
}

Array Approximation::log_density(const Runtime& runtime, const Matrix& points) const {
  const Matrix each = log_lobes(runtime, points);
  const Vector top = each.rowwise().maxCoeff();
  return top.array() + (each.colwise() - top).array().exp().rowwise().sum().log();
}

void Approximation::refit(const Runtime& runtime, const Matrix& points, const Array& weight) {
  const Matrix belonging =
      log_lobes(runtime, points).colwise() - log_density(runtime, points).matrix();
  for (Index k = 0; k < length(lobes); ++k) {
    Lobe& lobe = lobes[k];
    Array own = weight * belonging.col(k).array().exp();
    // No lobe is starved of points.
    lobe.log_mass = std::log(own.sum() + 0.1 / static_cast<double>(lobes.size()));
    if (!(own.sum() > 1e-100)) continue;
    own /= own.sum();
    // The old lobe counts as a few points, which keeps the new covariance of full rank.
    const double trust = 1 / (1 + 2 * static_cast<double>(dimension()) * own.square().sum());
    lobe.centre += trust * (product(runtime, points, own.matrix(), Use::kTransposed) - lobe.centre);
    const Matrix gaps =
        own.sqrt().matrix().asDiagonal() * (points.rowwise() - lobe.centre.transpose());
    const Matrix old = invert_upper(runtime, lobe.root);
    const Matrix covariance =
        trust * product(runtime, gaps, gaps, Use::kTransposed) +
        (1 - trust) * product(runtime, old, old, Use::kAsIs, Use::kTransposed);
    const Matrix inverse =
        invert_upper(runtime, positive_root(*runtime.routines, covariance, 1e-12));
    lobe.root = positive_root(
        *runtime.routines, product(runtime, inverse, inverse, Use::kAsIs, Use::kTransposed), 1e-12);
  }
}

}  // namespace conjugate
