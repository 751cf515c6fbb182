#include "models/gp.h"

#include <cmath>
#include <limits>

#include "linalg/cholesky.h"
#include "linalg/linalg.h"

namespace conjugate {

double factor_covariance(const Runtime& runtime, const Kernel& kernel, const Sites& sites,
                         const Vector& noise, const Array& least, Index known, MatrixRef factor) {
  const Index rest = sites.size() - known;
  for (int attempt = 0; attempt < 24; ++attempt) {
    const double jitter = attempt == 0 ? 0 : 1e-15 * std::pow(3, attempt - 1);
    covariance(runtime, kernel, sites, sites, known, true, factor.rightCols(rest));
    factor.diagonal().tail(rest) =
        (1 + (least + jitter)) * factor.diagonal().tail(rest).array() + noise.tail(rest).array();
    if (extend_cholesky(runtime, factor, known)) return jitter;
  }
  return std::numeric_limits<double>::infinity();
}

Conditioned condition(const Runtime& runtime, const ConstMatrixRef& factor,
                      const ConstMatrixRef& trend, const Vector& y) {
  const Index q = trend.cols();
  Conditioned out;
  if (y.size() == 0) return {Vector::Zero(q), Matrix::Zero(q, q), Matrix(0, q), Vector(), 0, 0};
  Matrix white(y.size(), q + 1);
  white.leftCols(q) = trend;
  white.col(q) = y;
  forward_solve(runtime, factor, white);
  Matrix r = white;
  runtime.routines->triangularise(view(r));
  out.trend_root = invert_upper(runtime, r.topLeftCorner(q, q));
  out.trend_mean = product(runtime, out.trend_root, r.col(q).head(q));
  out.basis = product(runtime, white.leftCols(q), out.trend_root);
  out.weights = white.col(q) - product(runtime, white.leftCols(q), out.trend_mean);
  out.squares = out.weights.squaredNorm();
  solve_upper_vector(*runtime.routines, factor, Use::kAsIs, out.weights);
  out.log_determinant =
      2 * (factor.diagonal().array().log().sum() + r.diagonal().head(q).array().abs().log().sum());
  return out;
}

Matrix trend_loadings(const Runtime& runtime, const Conditioned& state, const ConstMatrixRef& known,
                      const ConstMatrixRef& trend) {
  Matrix out = product(runtime, state.trend_root, trend, Use::kTransposed, Use::kTransposed);
  add_product(runtime, -1, state.basis, Use::kTransposed, known, Use::kAsIs, out);
  return out;
}

void predict(const Runtime& runtime, const Process& process, const Sites& at,
             const ConstMatrixRef& trend, MatrixRef mean, MatrixRef variance) {
  const Index n = process.sites.size();
  if (variance.size() > 0) variance = variances(runtime, process.kernel, at);
  mean = product(runtime, trend, process.state.trend_mean);
  const double flops_each =
      static_cast<double>(n) * static_cast<double>(200 + (variance.size() > 0 ? n : 0));
  parallel_ranges(runtime, at.size(), 632, flops_each,
                  [&](Index first, Index count, const Runtime& inner) {
                    Matrix cross(n, count);
                    covariance(inner, process.kernel, process.sites, at, first, false, cross);
                    for (Index k = 0; k < count; ++k) {
                      mean(first + k, 0) +=
                          inner.routines->dot(cross.col(k).data(), process.state.weights.data(), n);
                    }
                    if (variance.size() == 0) return;
                    forward_solve(inner, process.factor, cross);
                    const Matrix unknown =
                        trend_loadings(inner, process.state, cross, trend.middleRows(first, count));
                    for (Index k = 0; k < count; ++k) {
                      const double left = variance(first + k, 0) - cross.col(k).squaredNorm();
                      variance(first + k, 0) = (left < 0 ? 0 : left) + unknown.col(k).squaredNorm();
                    }
                  });
}

Vector conditional_precisions(const Runtime& runtime, const Process& process) {
  Matrix projected = invert_upper(runtime, process.factor);
  add_product(runtime, -1, product(runtime, projected, process.state.basis), Use::kAsIs,
              process.state.basis, Use::kTransposed, projected);
  return row_squares(projected);
}

void nystroem_features(const Runtime& runtime, const Kernel& kernel, const Sites& centres,
                       const ConstMatrixRef& factor, const Sites& sites, MatrixRef out) {
  const auto flops_each = static_cast<double>(centres.size() * (200 + centres.size()));
  parallel_ranges(runtime, sites.size(), 256, flops_each,
                  [&](Index first, Index count, const Runtime& inner) {
                    Matrix cross(centres.size(), count);
                    covariance(inner, kernel, centres, sites, first, false, cross);
                    forward_solve(inner, factor, cross);
                    out.middleRows(first, count) = cross.transpose();
                  });
}

}  // namespace conjugate
