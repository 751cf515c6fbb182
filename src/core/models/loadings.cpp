#include "models/loadings.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/sparse_rows.h"
#include "linalg/elimination.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// A difference of squared norms that falls below this share of them has lost too many digits.
constexpr double kCancelled = 1e-4;

constexpr std::array<Matrix Loadings::*, 4> kMatrices{&Loadings::free, &Loadings::shrunk,
                                                      &Loadings::spectral, &Loadings::aliased};

}  // namespace

void Loader::expect(const Runtime& runtime, const Columns& x) {
  const Index p = x.cols();
  const bool wide = p > 2 * (length(reduction_.free) + spectrum_.values().size());
  if (wide || p < 100 || x.rows() < 2 * p || 8 * length(SparseRows(x).dense()) > p) return;
  table_ = by_products(runtime, Matrix::Identity(p, p));
  for (const auto field : kMatrices) *table_.*field = transposed(*table_.*field);
}

Loadings Loader::by_products(const Runtime& runtime, const Matrix& x) const {
  Loadings out;
  const bool identity = prior_.transform.is_identity();
  const Matrix transformed = identity ? Matrix() : prior_.transform.combinations(runtime, x);
  const Matrix& u = identity ? x : transformed;
  const bool all_in_order = length(reduction_.free) == u.cols() &&
                            std::is_sorted(reduction_.free.begin(), reduction_.free.end());
  out.free = all_in_order
                 ? times_upper(runtime, u, reduction_.inverse)
                 : times_upper(runtime, select_columns(u, reduction_.free), reduction_.inverse);
  out.shrunk.resize(x.rows(), length(reduction_.shrunk));
  for (Index k = 0; k < out.shrunk.cols(); ++k)
    out.shrunk.col(k) = u.col(reduction_.shrunk[k]) * reduction_.scale(k);
  add_product(runtime, -1, out.free, Use::kAsIs, reduction_.coupling, Use::kAsIs, out.shrunk);
  // Where the data say nothing of z, nothing bounds its scale, which would magnify rounding for
  // ever.
  for (Index k = 0; spectrum_.values().size() == 0 && k < out.shrunk.cols(); ++k) {
    const Array rounding = kAliased * reduction_.coupling.col(k).norm() * out.free.rowwise().norm();
    out.shrunk.col(k) = (out.shrunk.col(k).array().abs() > rounding).select(out.shrunk.col(k), 0);
  }
  out.spectral = spectrum_.project(runtime, out.shrunk);
  if (!spectrum_.is_deficient()) out.shrunk.resize(x.rows(), 0);
  out.aliased =
      select_columns(u, reduction_.aliased) - product(runtime, out.free, reduction_.alias_coupling);
  return out;
}

Loadings Loader::by_table(const Runtime& runtime, const Matrix& x) const {
  Loadings out;
  for (const auto field : kMatrices) {
    const Matrix& table = *table_.*field;
    Matrix sums = Matrix::Zero(table.rows(), x.rows());
    for (Index j = 0; sums.size() > 0 && j < x.cols(); ++j) {
      for (Index i = 0; i < x.rows(); ++i) {
        if (x(i, j) != 0)
          runtime.routines->add_scaled(x(i, j), table.col(j).data(), sums.col(i).data(),
                                       table.rows());
      }
    }
    out.*field = transposed(sums);
  }
  return out;
}

// A row is identified if its aliased entries follow from the others as they did in the data.
Indices Loader::unidentified(const Runtime& runtime, const Matrix& x, const Loadings& rows) const {
  Indices out;
  if (reduction_.aliased.empty()) return out;
  // Of each aliased entry, before any cancellation.
  const Matrix size = select_columns(
      prior_.transform.absolute().combinations(runtime, x.cwiseAbs()), reduction_.aliased);
  const Vector reach = row_squares(rows.free).cwiseSqrt();
  for (Index k = 0; k < size.cols(); ++k) {
    const Vector limit = 1e-9 * (size.col(k) + reach * reduction_.alias_size(k));
    for (Index i = 0; i < x.rows(); ++i) {
      if (std::abs(rows.aliased(i, k)) > limit(i)) out.push_back(i);
    }
  }
  return out;
}

Loadings Loader::of_rows(const Runtime& runtime, const Matrix& x) const {
  Loadings out = table_ ? by_table(runtime, x) : by_products(runtime, x);
  out.centre = product(runtime, x, centre_);
  out.unidentified = unidentified(runtime, x, out);
  return out;
}

LeastSquaresRows Loader::least_squares(const Runtime& runtime, const Matrix& x, const Vector& y,
                                       const Vector& weights) const {
  const Loadings rows = of_rows(runtime, x);
  const Matrix direction =
      rows.spectral * spectrum_.values().cwiseSqrt().cwiseInverse().asDiagonal();
  const Array unexplained =
      1 - weights.array() * (row_squares(rows.free) + row_squares(direction)).array();
  const Array residual = y - rows.centre - product(runtime, direction, spectrum_.response());
  const auto inexact = unexplained > 1e-10;
  return {inexact.select(residual, 0), inexact.select(unexplained, 0), direction};
}

// The second projection removes the first one's error.
Matrix Loader::outside(const Runtime& runtime, const Matrix& shrunk) const {
  Matrix out = shrunk;
  for (int pass = 0; pass < 2; ++pass) {
    spectrum_.add_expanded(runtime, -1, spectrum_.project(runtime, out), out);
  }
  return out;
}

void Loader::add_outside(const Runtime& runtime, Loadings& rows) const {
  rows.outside = Vector::Zero(rows.free.rows());
  if (!spectrum_.is_deficient()) return;
  const Vector whole = row_squares(rows.shrunk);
  rows.outside = whole - row_squares(rows.spectral);
  for (Index i = 0; i < whole.size(); ++i) {
    if (rows.outside(i) < kCancelled * whole(i)) rows.cancelled.push_back(i);
  }
  const Vector exact = row_squares(outside(runtime, select_rows(rows.shrunk, rows.cancelled)));
  for (Index k = 0; k < exact.size(); ++k) rows.outside(rows.cancelled[k]) = exact(k);
}

// A shrunk coefficient's loadings are its row of V, which keeps the work linear in their number.
// Any other, and any that lies almost wholly in the span of V, is projected as a row would be.
Loadings Loader::of_coefficients(const Runtime& runtime, const Indices& coefficients) const {
  const Indices& shrunk = reduction_.shrunk;
  Indices direct;
  Indices position;
  for (Index i = 0; i < length(coefficients); ++i) {
    if (!prior_.transform.keeps(coefficients[i])) continue;
    const auto found = std::lower_bound(shrunk.begin(), shrunk.end(), coefficients[i]);
    if (found == shrunk.end() || *found != coefficients[i]) continue;
    direct.push_back(i);
    position.push_back(found - shrunk.begin());
  }
  const Vector scale = select_rows(reduction_.scale, position);
  const Matrix rows = scale.asDiagonal() * spectrum_.rows(runtime, position);
  const Vector uninformed = scale.cwiseAbs2() - row_squares(rows);

  Loadings out;
  out.centre = select_rows(centre_, coefficients);
  out.free = Matrix::Zero(length(coefficients), length(reduction_.free));
  out.spectral.resize(length(coefficients), rows.cols());
  out.outside = Vector::Constant(length(coefficients), -1);
  for (Index k = 0; k < length(direct); ++k) {
    out.spectral.row(direct[k]) = rows.row(k);
    if (!spectrum_.is_deficient()) {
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
  Matrix units = Matrix::Zero(length(general), centre_.size());
  for (Index i = 0; i < units.rows(); ++i) units(i, general[i]) = 1;
  Loadings projected = by_products(runtime, units);
  add_outside(runtime, projected);
  for (Index i = 0, next = 0; i < length(coefficients); ++i) {
    if (out.outside(i) >= 0) continue;
    out.free.row(i) = projected.free.row(next);
    out.spectral.row(i) = projected.spectral.row(next);
    out.outside(i) = projected.outside(next++);
  }
  return out;
}

}  // namespace conjugate
