#include "models/ridge_model.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/random.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// Up to this many rows the tridiagonal form is quick enough to find even for one lambda.
constexpr Index kFewRows = 50;

}  // namespace

// The mean, and the variance over sigma^2, of V'z at each node.
struct RidgeModel::Gains {
  Matrix mean;
  Matrix variance;
  Array lambda;

  Gains(const Spectrum& spectrum, const Array& nodes)
      : mean(spectrum.values().size(), nodes.size()),
        variance(mean.rows(), mean.cols()),
        lambda(nodes) {
    for (Index k = 0; k < lambda.size(); ++k) {
      mean.col(k) = spectrum.mean(lambda(k));
      variance.col(k) = (spectrum.values().array() + lambda(k)).inverse();
    }
  }

  void apply(const Runtime& runtime, const Loadings& loadings, Index first, Components& out) const {
    auto location = out.location.middleRows(first, loadings.centre.size());
    auto unscaled = out.unscaled.middleRows(first, loadings.centre.size());
    location = product(runtime, loadings.spectral, mean);
    unscaled = product(runtime, loadings.spectral.cwiseAbs2(), variance);
    const Vector fixed = row_squares(loadings.free);
    for (Index k = 0; k < lambda.size(); ++k) {
      location.col(k) += loadings.centre;
      unscaled.col(k) += fixed + loadings.outside / lambda(k);
    }
  }
};

RidgeModel::RidgeModel(const Runtime& runtime, const Summary& data, GaussianPrior prior,
                       std::optional<double> only_lambda)
    : prior_(std::move(prior)),
      reduction_(reduce(runtime, data, prior_)),
      gram_(reduction_.z->gram(runtime)) {
  if (only_lambda && gram_.rows() > kFewRows)
    point_ = ridge_point(runtime, gram_, reduction_.response, reduction_.residual, *only_lambda);
  if (point_) {
    curve_ = {gram_.diagonal(), Vector::Zero(gram_.rows() - 1), reduction_.response,
              reduction_.residual};
  } else {
    find_curve(runtime);
  }
  const Matrix unshrunk = Matrix::Zero(1, reduction_.scale.size());
  centre_ = prior_.mean +
            to_coefficients(runtime, reduction_.free_solution.transpose(), unshrunk).transpose();
}

void RidgeModel::find_curve(const Runtime& runtime) {
  basis_.emplace(runtime, std::move(gram_));
  curve_ = ridge_curve(*basis_, reduction_.response, reduction_.residual);
  if (curve_.exceeds(
          std::max(kWellConditioned * curve_.largest(), reduction_.rounding.squaredNorm())))
    return;
  spectrum(runtime);
  basis_.reset();
  const Index links = std::max(spectrum_->values().size() - 1, Index{0});
  curve_ = {spectrum_->values(), Vector::Zero(links), spectrum_->response(), spectrum_->residual()};
}

double RidgeModel::smallest() const {
  if (curve_.diagonal.size() == 0) return 0;
  return basis_ ? curve_.smallest(kWellConditioned * curve_.largest()) : curve_.diagonal.minCoeff();
}

const Reduction& RidgeModel::whole_reduction(const Runtime& runtime) {
  reduction_.ensure_inverse(runtime);
  return reduction_;
}

const Spectrum& RidgeModel::spectrum(const Runtime& runtime) {
  reduction_.ensure_inverse(runtime);
  if (spectrum_) return *spectrum_;
  if (basis_) {
    spectrum_.emplace(runtime, reduction_, *basis_);
  } else {
    spectrum_.emplace(runtime, reduction_, TridiagonalBasis(runtime, gram_));
    gram_ = Matrix();
  }
  return *spectrum_;
}

Loader RidgeModel::new_loader(const Runtime& runtime) {
  spectrum(runtime);
  return {prior_, reduction_, *spectrum_, centre_};
}

Index RidgeModel::block_height() const {
  return std::clamp((Index{1} << 21U) / size() / 8 * 8, Index{16}, Index{size() > 256 ? 128 : 256});
}

double RidgeModel::flops_per_row() const {
  return 2.0 *
         static_cast<double>(size() * (10 + length(reduction_.free) + curve_.diagonal.size()));
}

// Rows of beta - centre, from rows of z and of the free coordinates as they would be at z = 0.
Matrix RidgeModel::to_coefficients(const Runtime& runtime, Matrix free,
                                   const Matrix& shrunk) const {
  return prior_.transform.apply(runtime,
                                to_coordinates(runtime, reduction_, std::move(free), shrunk));
}

Matrix RidgeModel::coefficients(const Runtime& runtime, Matrix free, const Matrix& shrunk) const {
  return to_coefficients(runtime, std::move(free), shrunk).rowwise() + centre_.transpose();
}

Facts RidgeModel::facts() const {
  return {curve_.diagonal.size(), curve_.response.squaredNorm(), curve_.residual,
          reduction_.flat_count, reduction_.aliased};
}

std::vector<GaussianTerms> RidgeModel::terms(const Runtime& /*runtime*/,
                                             const Matrix& lambda) const {
  if (point_) return std::vector<GaussianTerms>(lambda.rows(), point_->terms);
  const RidgeCurve::Terms found = curve_.terms(lambda.col(0));
  std::vector<GaussianTerms> out(lambda.rows());
  for (Index k = 0; k < lambda.rows(); ++k) out[k] = {found.log_determinant(k), found.squares(k)};
  return out;
}

// The curve is smooth and takes several values in one pass, so its slopes are central differences.
Expansion RidgeModel::expand(const Runtime& runtime, const Vector& lambda) const {
  constexpr double kStep = 1e-4;
  const std::vector<GaussianTerms> near =
      terms(runtime, lambda(0) * Eigen::Vector3d(std::exp(-kStep), 1, std::exp(kStep)));
  const GaussianTerms slopes{(near[2].log_determinant - near[0].log_determinant) / (2 * kStep),
                             (near[2].squares - near[0].squares) / (2 * kStep)};
  return {near[1], [slopes](const Runtime&) { return std::vector<GaussianTerms>{slopes}; }};
}

// The posterior mean of z, in the coordinates of the curve.
Vector RidgeModel::dual_mean(double lambda) const {
  if (point_) return point_->solved;
  return basis_ ? curve_.solve(lambda) : spectrum_->mean(lambda);
}

// A row of coefficients for each column of such coordinates.
Matrix RidgeModel::from_dual(const Runtime& runtime, Matrix dual) const {
  Matrix z = Matrix::Zero(dual.cols(), reduction_.scale.size());
  if (basis_ || point_) {
    for (Index k = 0; basis_ && k < dual.cols(); ++k)
      dual.col(k) = basis_->apply(dual.col(k), Use::kAsIs);
    z = reduction_.z->transposed_times(runtime, dual).transpose();
  } else {
    spectrum_->add_expanded(runtime, 1, dual.transpose(), z);
  }
  return coefficients(runtime, Matrix::Zero(z.rows(), length(reduction_.free)), z);
}

Vector RidgeModel::mean(const Runtime& runtime, const Nodes& nodes) const {
  Vector average = Vector::Zero(curve_.diagonal.size());
  for (Index k = 0; k < nodes.weight.size(); ++k)
    average += nodes.weight(k) * dual_mean(nodes.lambda(k, 0));
  return from_dual(runtime, average).transpose();
}

Matrix RidgeModel::path(const Runtime& runtime, const Array& lambda) const {
  Matrix dual(curve_.diagonal.size(), lambda.size());
  for (Index k = 0; k < lambda.size(); ++k) dual.col(k) = dual_mean(lambda(k));
  return from_dual(runtime, std::move(dual));
}

void RidgeModel::row_components(const Runtime& runtime, const Columns& x, const Nodes& nodes,
                                Components out) {
  Loader loader = new_loader(runtime);
  loader.expect(runtime, x);
  const Gains gains(*spectrum_, nodes.lambda.col(0));
  parallel_ranges(
      runtime, x.rows(), block_height(), flops_per_row(),
      [&](Index first, Index count, const Runtime& inner) {
        Loadings rows = loader.of_rows(inner, x.block(first, count));
        loader.add_outside(inner, rows);
        gains.apply(inner, rows, first, out);
        for (const Index i : rows.unidentified) {
          out.unscaled.row(first + i).setConstant(std::numeric_limits<double>::quiet_NaN());
        }
      });
}

// Each is its value under least squares, plus a sum over the eigenvalues d of terms in
// lambda / (d + lambda). Subtracting the fit itself would cancel at a small lambda.
void RidgeModel::for_each_residual(const Runtime& runtime, const Columns& x, const Vector& y,
                                   const Vector& weights, const Nodes& nodes,
                                   const ResidualVisitor& visit) {
  Loader loader = new_loader(runtime);
  loader.expect(runtime, x);
  const Gains gains(*spectrum_, nodes.lambda.col(0));
  const Matrix shrinkage = gains.variance * nodes.lambda.col(0).asDiagonal();
  parallel_ranges(
      runtime, x.rows(), block_height(),
      flops_per_row() + 500.0 * static_cast<double>(nodes.lambda.size()),
      [&](Index first, Index count, const Runtime& inner) {
        const Vector weight = weights.segment(first, count);
        const LeastSquaresRows rows =
            loader.least_squares(inner, x.block(first, count), y.segment(first, count), weight);
        visit(
            first,
            product(inner, rows.direction * spectrum_->response().asDiagonal(), shrinkage)
                    .colwise() +
                rows.residual,
            product(inner, weight.asDiagonal() * rows.direction.cwiseAbs2(), shrinkage).colwise() +
                rows.unexplained);
      });
}

void RidgeModel::coefficient_components(const Runtime& runtime, const Indices& coefficients,
                                        const Nodes& nodes, Components out) {
  const Loader loader = new_loader(runtime);
  const Gains gains(*spectrum_, nodes.lambda.col(0));
  parallel_ranges(runtime, length(coefficients), 128, flops_per_row(),
                  [&](Index first, Index count, const Runtime& inner) {
                    const auto from = coefficients.begin() + first;
                    gains.apply(inner, loader.of_coefficients(inner, Indices(from, from + count)),
                                first, out);
                  });
}

// The mean of the conditional covariances plus the covariance of the conditional means.
void RidgeModel::covariance(const Runtime& runtime, const Nodes& nodes, MatrixRef out) {
  const Loader loader = new_loader(runtime);
  const Gains gains(*spectrum_, nodes.lambda.col(0));
  const Vector weighted = nodes.weight * nodes.variance;
  const Vector within = product(runtime, gains.variance, weighted);
  const double beyond = spectrum_->is_deficient() ? (weighted.array() / gains.lambda).sum() : 0;
  const Vector average = product(runtime, gains.mean, nodes.weight.matrix());
  const Matrix between =
      (gains.mean.colwise() - average) * nodes.weight.sqrt().matrix().asDiagonal();
  parallel_ranges(
      runtime, size(), block_height(), flops_per_row(),
      [&](Index first, Index count, const Runtime& inner) {
        Loadings rows =
            loader.of_rows(inner, Matrix::Identity(size(), size()).middleRows(first, count));
        loader.add_outside(inner, rows);
        Matrix inside = rows.spectral * within.asDiagonal();
        add_product(inner, 1, product(inner, rows.spectral, between), Use::kAsIs, between,
                    Use::kTransposed, inside);
        const Matrix exact = loader.outside(inner, select_rows(rows.shrunk, rows.cancelled));
        for (Index k = 0; k < exact.rows(); ++k) {
          rows.shrunk.row(rows.cancelled[k]) = exact.row(k);
          rows.spectral.row(rows.cancelled[k]).setZero();
        }
        Matrix shrunk = Matrix::Zero(count, reduction_.scale.size());
        if (spectrum_->is_deficient()) shrunk = beyond * rows.shrunk;
        spectrum_->add_expanded(inner, 1, inside - beyond * rows.spectral, shrunk);
        Matrix free = product(inner, rows.free, reduction_.inverse, Use::kAsIs, Use::kTransposed);
        out.middleCols(first, count) =
            to_coefficients(inner, weighted.sum() * free, shrunk).transpose();
      });
  mirror_upper(out);
}

void RidgeModel::draw(const Runtime& runtime, const Nodes& nodes, std::uint64_t seed,
                      bool as_factored, MatrixRef out) {
  spectrum(runtime);
  const Index rank = spectrum_->values().size();
  parallel_ranges(
      runtime, out.rows(), block_height(), flops_per_row() + 100.0 * static_cast<double>(size()),
      [&](Index first, Index count, const Runtime& inner) {
        Random random(seed, first);
        const Array variance = draw_variances(nodes, first, count, random);
        const Array sigma = variance.sqrt();
        const Array lambda = nodes.lambda.col(0).segment(first, count);

        // z is a draw from its prior, with the part that the data inform replaced. That part's
        // normals are projected from z's own, so that they do not depend on the choice of V.
        const bool deficient = spectrum_->is_deficient();
        Matrix shrunk = Matrix::Zero(count, reduction_.scale.size());
        Matrix inside = Matrix::Zero(count, rank);
        const Matrix white =
            deficient || !as_factored ? random.normals(count, shrunk.cols()) : shrunk;
        const Matrix along = spectrum_->project(inner, white);
        if (deficient) {
          const Vector prior_sd = sigma / lambda.sqrt();
          shrunk = prior_sd.asDiagonal() * white;
          inside = (-prior_sd).asDiagonal() * along;
        }
        const Matrix noise = as_factored ? random.normals(count, rank) : along;
        for (Index i = 0; i < count; ++i) {
          const Array sd = sigma(i) * (spectrum_->values().array() + lambda(i)).rsqrt();
          inside.row(i) += spectrum_->mean(lambda(i)).transpose() +
                           noise.row(i).cwiseProduct(sd.matrix().transpose());
        }
        spectrum_->add_expanded(inner, 1, inside, shrunk);

        const Matrix free_noise =
            sigma.matrix().asDiagonal() * random.normals(count, length(reduction_.free));
        Matrix free = reduction_.free_deviations(inner, free_noise, as_factored);
        out.block(first, 0, count, size()) = coefficients(inner, std::move(free), shrunk);
        out.col(size()).segment(first, count) = variance;
      });
}

}  // namespace conjugate
