#include "models/averaged.h"

#include <algorithm>

#include "base/random.h"
#include "linalg/linalg.h"

namespace conjugate {

Averaged::Averaged(const Runtime& runtime, const ModelSpace& space, const Summary& data,
                   const std::vector<Indices>& models)
    : models_(models.size()),
      centre_(data.mean.tail(space.columns() + 1)),
      weight_(data.weight),
      df_(space.n - 1) {
  const double shrink = space.g / (1 + space.g);
  const Vector spread = data.spread.tail(space.columns() + 1);
  const double response = spread(space.columns());
  parallel_ranges(
      runtime, length(models), 64, 1e4, [&](Index first, Index count, const Runtime& inner) {
        for (Index m = first; m < first + count; ++m) {
          const SubsetFit fit(space, *inner.routines, models[m]);
          const Vector unit = select_rows(spread, fit.columns()).cwiseInverse();
          models_[m] = {fit.columns(), shrink * response * unit.cwiseProduct(fit.coefficients()),
                        (std::sqrt(shrink) * unit).asDiagonal() * invert_upper(inner, fit.factor()),
                        response * response * (1 + space.g * std::max(fit.unexplained(), 0.0)) /
                            (1 + space.g) / df_};
        }
      });
}

Vector Averaged::variances() const {
  Vector out(length(models_));
  for (Index m = 0; m < out.size(); ++m) out(m) = models_[m].variance;
  return out;
}

void Averaged::components(const Runtime& runtime, const Columns& x, Components out) const {
  const Index p = centre_.size() - 1;
  const Matrix rows = x.block(0, x.rows());
  const Matrix centred = rows.rightCols(p) - rows.col(0).lazyProduct(centre_.head(p).transpose());
  parallel_ranges(runtime, length(models_), 16, 500.0 * static_cast<double>(x.rows()),
                  [&](Index first, Index count, const Runtime& inner) {
                    for (Index m = first; m < first + count; ++m) {
                      const Matrix used = select_columns(centred, models_[m].columns);
                      out.location.col(m) =
                          centre_(p) * rows.col(0) + product(inner, used, models_[m].mean);
                      out.unscaled.col(m) = rows.col(0).cwiseAbs2() / weight_ +
                                            row_squares(times_upper(inner, used, models_[m].root));
                    }
                  });
}

Matrix Averaged::within(const Runtime& runtime, const Vector& weights) const {
  const Index p = centre_.size() - 1;
  Matrix out = Matrix::Zero(p + 1, p + 1);
  for (Index m = 0; m < length(models_); ++m) {
    const Model& model = models_[m];
    const Matrix own = product(runtime, model.root, model.root, Use::kAsIs, Use::kTransposed);
    for (Index j = 0; j < own.cols(); ++j) {
      for (Index i = 0; i < own.rows(); ++i)
        out(1 + model.columns[i], 1 + model.columns[j]) += weights(m) * own(i, j);
    }
  }
  const Vector with_intercept = -product(runtime, out.bottomRightCorner(p, p), centre_.head(p));
  out.col(0).tail(p) = with_intercept;
  out.row(0).tail(p) = with_intercept;
  out(0, 0) = weights.sum() / weight_ - with_intercept.dot(centre_.head(p));
  return out;
}

void Averaged::draw(const Indices& which, std::uint64_t seed, MatrixRef out) const {
  const Index p = centre_.size() - 1;
  Random random(seed, 0);
  out.setZero();
  for (Index i = 0; i < length(which); ++i) {
    const Model& model = models_[which[i]];
    const double variance = model.variance * df_ / (2 * random.gamma(df_ / 2));
    const Vector slopes = model.mean + std::sqrt(variance) * model.root.lazyProduct(random.normals(
                                                                 model.mean.size(), 1));
    out(i, 0) = centre_(p) + std::sqrt(variance / weight_) * random.normal();
    for (Index k = 0; k < slopes.size(); ++k) {
      out(i, 1 + model.columns[k]) = slopes(k);
      out(i, 0) -= slopes(k) * centre_(model.columns[k]);
    }
    out(i, p + 1) = variance;
  }
}

}  // namespace conjugate
