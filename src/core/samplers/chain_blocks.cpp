// Moves that draw many coordinates at once. Whether one runs never depends on what it would draw.
#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/linalg.h"
#include "models/ridge_curve.h"
#include "samplers/chain.h"

namespace conjugate {

// Those whose prior variance is not small beside what the data alone would leave.
Indices Chain::informed_coordinates() {
  find_ratios();
  Indices informed;
  for (Index j = 0; j < model_.size(); ++j) {
    if (ratio_(model_.block[j]) * local_(j) * model_.squares(j) > (model_.wide ? 2 : 0.5))
      informed.push_back(j);
  }
  return informed;
}

// With D their prior standard deviations over sigma, the precision of z / D is I + D Z'Z D. The
// draw is a Newton step from the present value, so rounding in that matrix barely moves its mean.
void Chain::draw_informed_block(const Runtime& runtime) {
  const Routines& routines = *runtime.routines;
  const Indices block = informed_coordinates();
  const Index size = length(block);
  if (size < 2 || (model_.wide && size > model_.z.rows())) return;
  Vector sd(size);
  for (Index k = 0; k < size; ++k)
    sd(k) = std::sqrt(local_(block[k]) * ratio_(model_.block[block[k]]));
  Matrix precision = Matrix::Identity(size, size);
  if (model_.wide) {
    Matrix columns = block_buffer(model_.z.rows(), size);
    for (Index k = 0; k < size; ++k)
      columns.col(k).head(model_.z.rows()) = sd(k) * model_.z.col(block[k]);
    add_crossproduct(runtime, columns, model_.z.rows(), precision);
  } else {
    for (Index k = 0; k < size; ++k) {
      for (Index i = 0; i <= k; ++i)
        precision(i, k) += sd(i) * sd(k) * model_.gram(block[i], block[k]);
    }
  }
  const Array diagonal = precision.diagonal();
  if (!routines.cholesky(view(precision)) ||
      (precision.diagonal().array().square() < 1e-11 * diagonal).any())
    return;

  Vector step(size);
  for (Index k = 0; k < size; ++k) {
    const Index j = block[k];
    step(k) = sd(k) * routines.dot(model_.z.col(j).data(), residual_.data(), model_.height[j]) -
              z_(j) / sd(k);
  }
  solve_upper_vector(routines, precision, Use::kTransposed, step);
  step += std::exp(log_variance_ / 2) * random_.normals(size, 1);
  solve_upper_vector(routines, precision, Use::kAsIs, step);
  for (Index k = 0; k < size; ++k) {
    z_(block[k]) += sd(k) * step(k);
    add_column(routines, -sd(k) * step(k), block[k], residual_);
  }
}

// The scales with one block's coordinates integrated out, as in the exact engine. Then those
// coordinates, as a draw from their prior corrected by a ridge fit to the data that it fails to
// explain.
void Chain::draw_through_kernel(const Runtime& runtime, Index block) {
  const Routines& routines = *runtime.routines;
  const Indices& members = model_.members[block];
  Vector sd = Vector::Zero(model_.size());
  Vector response = model_.response;
  for (Index j = 0; j < model_.size(); ++j) {
    if (model_.block[j] == block) {
      sd(j) = std::sqrt(local_(j));
    } else {
      add_column(routines, -z_(j), j, response);
    }
  }
  const TridiagonalBasis basis(runtime, row_gram(runtime, model_.z, sd));
  RidgeCurve curve = ridge_curve(basis, response, model_.residual);
  // The move keeps to values of lambda at which the kernel form is accurate.
  const double floor = curve.exceeds(1e-10 * curve.largest()) ? 0 : 1e-10 * curve.largest();
  const auto lambda = [&] { return std::exp(log_variance_ - 2 * log_scale(block)); };
  if (!(lambda() > floor)) return;
  const Array spread = spreads(false);
  const auto log_likelihood = [&] {
    if (!(lambda() > floor)) return -std::numeric_limits<double>::infinity();
    const RidgeCurve::Terms terms = curve.terms(Array::Constant(1, lambda()));
    double sum = model_.evidence.given({terms.log_determinant(0), terms.squares(0)}, variance());
    for (Index b = 0; b < spread.size(); ++b)
      sum += b == block ? 0 : log_prior(b, spread(b), false, log_scale(b));
    return sum;
  };
  for (int round = 0; round < 2; ++round) {
    for (const Holding holding : {Holding::kRatio, Holding::kScale, Holding::kNoise})
      slide(holding, block, log_likelihood);
  }

  const double scale = std::exp(log_scale(block));
  for (const Index j : members) z_(j) = scale * sd(j) * random_.normal();
  refresh_residual(routines);
  curve.response =
      basis.apply(residual_ - std::exp(log_variance_ / 2) * random_.normals(residual_.size(), 1),
                  Use::kTransposed);
  const Vector dual = basis.apply(curve.solve(lambda()), Use::kAsIs);
  for (const Index j : members) {
    const double correction =
        local_(j) * routines.dot(model_.z.col(j).data(), dual.data(), model_.height[j]);
    z_(j) += correction;
    add_column(routines, -correction, j, residual_);
  }
}

}  // namespace conjugate
