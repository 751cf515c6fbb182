#include "solver.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "linalg.h"
#include "random.h"

namespace conjugate {
namespace {

// The tridiagonal form serves while the eigenvalues of ZZ' are within this ratio.
constexpr double kWellConditioned = 1e-6;
// A difference of squared norms that falls below this share of them has lost too many digits.
constexpr double kCancelled = 1e-4;

}  // namespace

// A combination x'beta, for each row x, is x'centre + free'(sigma e) + shrunk'z.
struct Solver::Loadings {
  Vector centre;
  Matrix free;
  Matrix shrunk;
  Matrix spectral;    // shrunk V
  Vector outside;     // the squared norm of the part of `shrunk` that the data do not inform
  Indices cancelled;  // the rows that lie almost wholly in the span of V
  Indices unidentified;
};

// The mean, and the variance over sigma^2, of V'z at each node.
struct Solver::Gains {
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

Solver::Solver(const Runtime& runtime, const Summary& data, GaussianPrior prior)
    : prior_(std::move(prior)), reduction_(reduce(runtime, data, prior_)) {
  basis_.emplace(runtime, reduction_.z->gram(runtime));
  curve_ = ridge_curve(*basis_, reduction_.response, reduction_.residual);
  const double floor =
      std::max(kWellConditioned * curve_.largest(), reduction_.noise.squaredNorm());
  if (!curve_.exceeds(floor)) {
    ensure_spectrum(runtime);
    basis_.reset();
    const Index links = std::max(spectrum_->values().size() - 1, Index{0});
    curve_ = {spectrum_->values(), Vector::Zero(links), spectrum_->response(), spectrum_->residual()};
  }
  const Matrix unshrunk = Matrix::Zero(1, reduction_.scale.size());
  centre_ = prior_.mean +
            to_coefficients(runtime, reduction_.free_solution.transpose(), unshrunk).transpose();
}

double Solver::smallest() const {
  if (curve_.diagonal.size() == 0) return 0;
  return basis_ ? curve_.smallest(kWellConditioned * curve_.largest()) : curve_.diagonal.minCoeff();
}

const Reduction& Solver::whole_reduction(const Runtime& runtime) {
  reduction_.ensure_inverse(runtime);
  return reduction_;
}

void Solver::ensure_spectrum(const Runtime& runtime) {
  reduction_.ensure_inverse(runtime);
  if (!spectrum_) spectrum_.emplace(runtime, reduction_, *basis_);
}

Index Solver::block_height() const { return std::clamp((Index{1} << 21U) / size() / 8 * 8, Index{16}, Index{size() > 256 ? 128 : 256}); }

double Solver::flops_per_row() const {
  return 2.0 *
         static_cast<double>(size() * (10 + length(reduction_.free) + curve_.diagonal.size()));
}

// Rows of beta - centre, from rows of z and of the free coordinates as they would be at z = 0.
Matrix Solver::to_coefficients(const Runtime& runtime, Matrix free, const Matrix& shrunk) const {
  Matrix out = to_coordinates(runtime, reduction_, std::move(free), shrunk);
  if (!prior_.transform) return out;
  return product(runtime, out, *prior_.transform, Use::kAsIs, Use::kTransposed);
}

// The posterior mean of z, in the coordinates of the curve.
Vector Solver::dual_mean(double lambda) const {
  return basis_ ? curve_.solve(lambda) : spectrum_->mean(lambda);
}

// A row of coefficients for each column of such coordinates.
Matrix Solver::from_dual(const Runtime& runtime, Matrix dual) const {
  Matrix z = Matrix::Zero(dual.cols(), reduction_.scale.size());
  if (basis_) {
    for (Index k = 0; k < dual.cols(); ++k) dual.col(k) = basis_->apply(dual.col(k), Use::kAsIs);
    z = reduction_.z->transposed_times(runtime, dual).transpose();
  } else {
    spectrum_->add_expanded(runtime, 1, dual.transpose(), z);
  }
  const Matrix no_noise = Matrix::Zero(z.rows(), length(reduction_.free));
  return to_coefficients(runtime, no_noise, z).rowwise() + centre_.transpose();
}

Vector Solver::mean(const Runtime& runtime, const Nodes& nodes) const {
  Vector average = Vector::Zero(curve_.diagonal.size());
  for (Index k = 0; k < nodes.weight.size(); ++k) average += nodes.weight(k) * dual_mean(nodes.lambda(k));
  return from_dual(runtime, average).transpose();
}

Matrix Solver::path(const Runtime& runtime, const Array& lambda) const {
  Matrix dual(curve_.diagonal.size(), lambda.size());
  for (Index k = 0; k < lambda.size(); ++k) dual.col(k) = dual_mean(lambda(k));
  return from_dual(runtime, std::move(dual));
}

// The part of each row outside the span of V. The second projection removes the first one's error.
Matrix Solver::outside(const Runtime& runtime, const Matrix& shrunk) const {
  Matrix out = shrunk;
  for (int pass = 0; pass < 2; ++pass) {
    spectrum_->add_expanded(runtime, -1, spectrum_->project(runtime, out), out);
  }
  return out;
}

Solver::Loadings Solver::project(const Runtime& runtime, Matrix x) const {
  Loadings out;
  out.centre = Vector::Zero(x.rows());
  for (Index j = 0; j < x.cols(); ++j) {
    runtime.routines->add_scaled(centre_(j), x.col(j).data(), out.centre.data(), x.rows());
  }
  Matrix size;  // of each entry before any cancellation
  if (!reduction_.aliased.empty()) {
    size = prior_.transform ? product(runtime, x.cwiseAbs(), prior_.transform->cwiseAbs())
                            : x.cwiseAbs();
  }
  if (prior_.transform) x = product(runtime, x, *prior_.transform);
  const bool all_in_order = length(reduction_.free) == x.cols() &&
                            std::is_sorted(reduction_.free.begin(), reduction_.free.end());
  out.free = all_in_order
                 ? times_upper(runtime, x, reduction_.inverse)
                 : times_upper(runtime, select_columns(x, reduction_.free), reduction_.inverse);
  out.shrunk = select_columns(x, reduction_.shrunk) * reduction_.scale.asDiagonal();
  add_product(runtime, -1, out.free, Use::kAsIs, reduction_.coupling, Use::kAsIs, out.shrunk);
  out.spectral = spectrum_->project(runtime, out.shrunk);

  // A row is identified if its aliased entries follow from the others as they did in the data.
  if (!reduction_.aliased.empty()) {
    const Matrix gap = select_columns(x, reduction_.aliased) -
                       product(runtime, out.free, reduction_.alias_coupling);
    const Vector reach = row_squares(out.free).cwiseSqrt();
    for (Index k = 0; k < gap.cols(); ++k) {
      const Vector limit = 1e-9 * (size.col(reduction_.aliased[k]) +
                                   reach * reduction_.alias_coupling.col(k).norm());
      for (Index i = 0; i < x.rows(); ++i) {
        if (std::abs(gap(i, k)) > limit(i)) out.unidentified.push_back(i);
      }
    }
  }
  return out;
}

void Solver::add_outside(const Runtime& runtime, Loadings& rows) const {
  rows.outside = Vector::Zero(rows.centre.size());
  if (!spectrum_->is_deficient()) return;
  const Vector whole = row_squares(rows.shrunk);
  rows.outside = whole - row_squares(rows.spectral);
  for (Index i = 0; i < whole.size(); ++i) {
    if (rows.outside(i) < kCancelled * whole(i)) rows.cancelled.push_back(i);
  }
  const Vector exact = row_squares(outside(runtime, select_rows(rows.shrunk, rows.cancelled)));
  for (Index k = 0; k < exact.size(); ++k) rows.outside(rows.cancelled[k]) = exact(k);
}

void Solver::row_components(const Runtime& runtime, const Columns& x, const Nodes& nodes,
                            Components out) {
  ensure_spectrum(runtime);
  const Gains gains(*spectrum_, nodes.lambda);
  parallel_ranges(
      runtime, x.rows(), block_height(), flops_per_row(),
      [&](Index first, Index count, const Runtime& inner) {
        Loadings rows = project(inner, x.block(first, count));
 add_outside(inner, rows);
 gains.apply(inner, rows, first, out);
        for (const Index i : rows.unidentified) {
          out.unscaled.row(first + i).setConstant(std::numeric_limits<double>::quiet_NaN());
        }
      });
}

// Each is its value at lambda = 0, which is zero for a row that the columns can fit exactly, plus
// what shrinkage gives back. Subtracting the fit at a small lambda would cancel instead.
void Solver::for_each_misfit(
    const Runtime& runtime, const Columns& x, const Vector& y, const Vector& weights,
    const Nodes& nodes, const std::function<void(Index, const Matrix&, const Matrix&)>& visit) {
  ensure_spectrum(runtime);
  const Gains gains(*spectrum_, nodes.lambda);
  const Matrix returned = gains.variance * nodes.lambda.matrix().asDiagonal();
  const Vector unit = spectrum_->values().cwiseSqrt().cwiseInverse();
  parallel_ranges(
      runtime, x.rows(), block_height(),
      flops_per_row() + 500.0 * static_cast<double>(nodes.lambda.size()),
      [&](Index first, Index count, const Runtime& inner) {
        const Loadings rows = project(inner, x.block(first, count));
        const Vector weight = weights.segment(first, count);
        const Matrix direction = rows.spectral * unit.asDiagonal();
        const Matrix fit = direction * spectrum_->response().asDiagonal();
        const Array freedom =
            1 - weight.array() * (row_squares(rows.free) + row_squares(direction)).array();
        const Array residual = y.segment(first, count) - rows.centre - fit.rowwise().sum();
        const auto is_free = freedom > 1e-10;
        visit(first, product(inner, fit, returned).colwise() + is_free.select(residual, 0).matrix(),
              product(inner, weight.asDiagonal() * direction.cwiseAbs2(), returned).colwise() +
                  is_free.select(freedom, 0).matrix());
      });
}

Matrix Solver::unit_rows(const Indices& coefficients) const {
  Matrix x = Matrix::Zero(length(coefficients), size());
  for (Index i = 0; i < x.rows(); ++i) x(i, coefficients[i]) = 1;
  return x;
}

// A shrunk coefficient's loadings are its row of V, which keeps the work linear in their number.
// Any other, and any that lies almost wholly in the span of V, is projected as a row would be.
Solver::Loadings Solver::coefficient_loadings(const Runtime& runtime, const Indices& coefficients) const {
  const Indices& shrunk = reduction_.shrunk;
  Indices direct;
  Indices position;
  for (Index i = 0; !prior_.transform && i < length(coefficients); ++i) {
    const auto found = std::lower_bound(shrunk.begin(), shrunk.end(), coefficients[i]);
    if (found == shrunk.end() || *found != coefficients[i]) continue;
    direct.push_back(i);
    position.push_back(found - shrunk.begin());
  }
  const Vector scale = select_rows(reduction_.scale, position);
  const Matrix rows = scale.asDiagonal() * spectrum_->rows(runtime, position);
  const Vector uninformed = scale.cwiseAbs2() - row_squares(rows);

  Loadings out;
  out.centre = select_rows(centre_, coefficients);
  out.free = Matrix::Zero(length(coefficients), length(reduction_.free));
  out.spectral.resize(length(coefficients), rows.cols());
  out.outside = Vector::Constant(length(coefficients), -1);
  for (Index k = 0; k < length(direct); ++k) {
    out.spectral.row(direct[k]) = rows.row(k);
    if (!spectrum_->is_deficient()) {
      out.outside(direct[k]) = 0;
    } else if (uninformed(k) >= kCancelled * scale(k) * scale(k)) {
      out.outside(direct[k]) = uninformed(k);
    }
  }

  Indices general;
  for (Index i = 0; i < length(coefficients); ++i) {
    if (out.outside(i) < 0) general.push_back(coefficients[i]);
  }
  if (general.empty()) return out;
  Loadings projected = project(runtime, unit_rows(general));
  add_outside(runtime, projected);
  for (Index i = 0, next = 0; i < length(coefficients); ++i) {
    if (out.outside(i) >= 0) continue;
    out.free.row(i) = projected.free.row(next);
    out.spectral.row(i) = projected.spectral.row(next);
    out.outside(i) = projected.outside(next++);
  }
  return out;
}

void Solver::coefficient_components(const Runtime& runtime, const Indices& coefficients,
                                    const Nodes& nodes, Components out) {
  ensure_spectrum(runtime);
  const Gains gains(*spectrum_, nodes.lambda);
  parallel_ranges(runtime, length(coefficients), 128, flops_per_row(),
                  [&](Index first, Index count, const Runtime& inner) {
                    const auto from = coefficients.begin() + first;
                    gains.apply(inner, coefficient_loadings(inner, Indices(from, from + count)), first, out);
                  });
}

// The mean of the conditional covariances plus the covariance of the conditional means.
void Solver::covariance(const Runtime& runtime, const Nodes& nodes, MatrixRef out) {
  ensure_spectrum(runtime);
  const Gains gains(*spectrum_, nodes.lambda);
  const Vector weighted = nodes.weight * nodes.variance;
  const Vector within = product(runtime, gains.variance, weighted);
  const double beyond = spectrum_->is_deficient() ? (weighted.array() / nodes.lambda).sum() : 0;
  const Vector average = product(runtime, gains.mean, nodes.weight.matrix());
  const Matrix between =
      (gains.mean.colwise() - average) * nodes.weight.sqrt().matrix().asDiagonal();
  parallel_ranges(runtime, size(), block_height(), flops_per_row(),
                  [&](Index first, Index count, const Runtime& inner) {
                    Indices coefficients(count);
                    std::iota(coefficients.begin(), coefficients.end(), first);
                    Loadings rows = project(inner, unit_rows(coefficients));
 add_outside(inner, rows);
                    Matrix inside = rows.spectral * within.asDiagonal();
                    add_product(inner, 1, product(inner, rows.spectral, between), Use::kAsIs,
                                between, Use::kTransposed, inside);
                    const Matrix exact = outside(inner, select_rows(rows.shrunk, rows.cancelled));
                    for (Index k = 0; k < exact.rows(); ++k) {
                      rows.shrunk.row(rows.cancelled[k]) = exact.row(k);
                      rows.spectral.row(rows.cancelled[k]).setZero();
                    }
                    Matrix shrunk = beyond * rows.shrunk;
                    spectrum_->add_expanded(inner, 1, inside - beyond * rows.spectral, shrunk);
                    Matrix free =
                        product(inner, rows.free, reduction_.inverse, Use::kAsIs, Use::kTransposed);
                    out.middleCols(first, count) =
                        to_coefficients(inner, weighted.sum() * free, shrunk).transpose();
                  });
  mirror_upper(out);
}

void Solver::draw(const Runtime& runtime, const Nodes& nodes, std::uint64_t seed, MatrixRef out) {
  ensure_spectrum(runtime);
  const Index rank = spectrum_->values().size();
  parallel_ranges(
      runtime, out.rows(), block_height(), flops_per_row() + 100.0 * static_cast<double>(size()),
      [&](Index first, Index count, const Runtime& inner) {
        Random random(seed, first);
        Array variance = nodes.variance.segment(first, count);
        for (Index i = 0; std::isfinite(nodes.df) && i < count; ++i) {
          variance(i) *= nodes.df / (2 * random.gamma(nodes.df / 2));
        }
        const Array sigma = variance.sqrt();
        const Array lambda = nodes.lambda.segment(first, count);

        // z is a draw from its prior, with the part that the data inform replaced.
        Matrix shrunk = Matrix::Zero(count, reduction_.scale.size());
Matrix inside = Matrix::Zero(count, rank);
        if (spectrum_->is_deficient()) {
          shrunk =
              (sigma / lambda.sqrt()).matrix().asDiagonal() * random.normals(count, shrunk.cols());
inside = -spectrum_->project(inner, shrunk);
        }
        const Matrix noise = random.normals(count, rank);
        for (Index i = 0; i < count; ++i) {
          const Array sd = sigma(i) * (spectrum_->values().array() + lambda(i)).rsqrt();
          inside.row(i) += spectrum_->mean(lambda(i)).transpose() +
                           noise.row(i).cwiseProduct(sd.matrix().transpose());
        }
        spectrum_->add_expanded(inner, 1, inside, shrunk);

        const Matrix free_noise =
            sigma.matrix().asDiagonal() * random.normals(count, length(reduction_.free));
        Matrix free = product(inner, free_noise, reduction_.inverse, Use::kAsIs, Use::kTransposed);
        out.block(first, 0, count, size()) =
            to_coefficients(inner, std::move(free), shrunk).rowwise() + centre_.transpose();
        out.col(size()).segment(first, count) = variance;
      });
}

}  // namespace conjugate
