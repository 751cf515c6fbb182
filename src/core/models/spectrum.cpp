#include "models/spectrum.h"

#include <Eigen/Jacobi>
#include <cmath>

#include "linalg/elimination.h"
#include "linalg/linalg.h"

namespace conjugate {
namespace {

// Eigenvectors of ZZ' whose values are above this share of the largest need no polishing.
constexpr double kReliable = 1e-4;
// Down to this share they still give V to about eight digits, so a sparse Z need not be filled.
constexpr double kImplicit = 1e-7;
constexpr int kMaxSweeps = 40;

// One-sided Jacobi rotation of columns i and j of w = Z'U. It mixes entries of one row only, so
// each column of Z keeps its own relative accuracy. False if they were orthogonal already.
bool orthogonalise(const Routines& routines, Matrix& w, Vector& response, Index i, Index j) {
  const auto dot = [&](Index a, Index b) { return routines.dot(&w(0, a), &w(0, b), w.rows()); };
  const double overlap = dot(i, j);
  if (std::abs(overlap) <= kRounding * w.col(i).cwiseProduct(w.col(j)).cwiseAbs().sum())
    return false;
  const double gap = (dot(j, j) - dot(i, i)) / (2 * overlap);
  const double tangent = std::copysign(1.0, gap) / (std::abs(gap) + std::hypot(1.0, gap));
  const double cosine = 1 / std::hypot(1.0, tangent);
  const Eigen::JacobiRotation<double> rotation(cosine, tangent * cosine);
  w.applyOnTheRight(i, j, rotation);
  response.applyOnTheLeft(i, j, rotation.transpose());
  return true;
}

// Orthogonalises the first `doubtful` columns against all others. Returns the columns to keep.
Indices polish(const Runtime& runtime, const Vector& rounding, Index doubtful, Matrix& w,
               Vector& response) {
  std::vector<bool> is_null(w.cols(), false);
  bool changed = true;
  for (int sweep = 0; changed && sweep < kMaxSweeps; ++sweep) {
    changed = false;
    for (Index i = 0; i < w.cols(); ++i) {
      if (!is_null[i]) is_null[i] = (w.col(i).array().abs() <= rounding.array()).all();
    }
    for (Index i = doubtful - 1; i >= 0; --i) {
      if (is_null[i]) continue;
      runtime.poll();
      for (Index j = w.cols() - 1; j > i; --j) {
        if (!is_null[j] && orthogonalise(*runtime.routines, w, response, i, j)) changed = true;
      }
    }
  }
  Indices kept;
  for (Index i = 0; i < w.cols(); ++i) {
    if (!is_null[i]) kept.push_back(i);
  }
  return kept;
}

// Whether each eigenvalue is accurate as it stands, or belongs to a direction that is only
// rounding.
bool is_clear_cut(const Runtime& runtime, const Reduction& reduction, const Eigensystem& system) {
  const double floor = kImplicit * system.values.maxCoeff();
  for (Index i = 0; floor > 0 && system.values(i) < floor; ++i) {
    const Vector image = reduction.z->transposed_times(runtime, system.vectors.col(i));
    if ((image.array().abs() > reduction.rounding.array()).any()) return false;
  }
  return floor > 0;
}

}  // namespace

Spectrum::Spectrum(const Runtime& runtime, const Reduction& reduction,
                   const TridiagonalBasis& basis)
    : size_(reduction.z->cols()), residual_(reduction.residual), vectors_(size_, 0) {
  if (reduction.z->rows() == 0) return;
  const Eigensystem system = basis.eigen(runtime);
  Vector response = product(runtime, system.vectors, reduction.response, Use::kTransposed);
  const Indices kept = reduction.z->sparse() != nullptr && is_clear_cut(runtime, reduction, system)
                           ? keep_implicit(reduction, system)
                           : make_explicit(runtime, reduction, system, response);
  response_ = select_rows(response, kept);
  for (const Index i : kept) response(i) = 0;
  residual_ += response.squaredNorm();
  const double rounding = reduction.response_rounding + 100 * kRounding * response_.norm();
  if (length(kept) < response.size() && std::sqrt(residual_) <= rounding) residual_ = 0;
}

Indices Spectrum::keep_implicit(const Reduction& reduction, const Eigensystem& system) {
  Indices kept;
  for (Index i = 0; i < system.values.size(); ++i) {
    if (system.values(i) >= kImplicit * system.values.maxCoeff()) kept.push_back(i);
  }
  sparse_ = reduction.z->sparse();
  values_ = system.values.tail(length(kept));
  vectors_ = values_.cwiseSqrt().cwiseInverse().asDiagonal() *
             system.vectors.rightCols(length(kept)).transpose();
  return kept;
}

Indices Spectrum::make_explicit(const Runtime& runtime, const Reduction& reduction,
                                const Eigensystem& system, Vector& response) {
  Matrix w = reduction.z->transposed_times(runtime, system.vectors);
  const Index doubtful = (system.values.array() < kReliable * system.values.maxCoeff()).count();
  Indices kept = polish(runtime, reduction.rounding, doubtful, w, response);
  vectors_ = length(kept) == w.cols() ? std::move(w) : select_columns(w, kept);
  values_ = vectors_.colwise().squaredNorm();
  for (Index j = 0; j < values_.size(); ++j) vectors_.col(j) /= std::sqrt(values_(j));
  return kept;
}

Matrix Spectrum::project(const Runtime& runtime, const ConstMatrixRef& x) const {
  if (sparse_ == nullptr) return product(runtime, x, vectors_);
  return product(runtime, sparse_->rows_times_transposed(runtime, x), vectors_, Use::kAsIs,
                 Use::kTransposed);
}

void Spectrum::add_expanded(const Runtime& runtime, double alpha, const ConstMatrixRef& x,
                            Matrix& out) const {
  if (sparse_ == nullptr) {
    add_product(runtime, alpha, x, Use::kAsIs, vectors_, Use::kTransposed, out);
  } else if (x.rows() > 0) {
    out += alpha * sparse_->rows_times(runtime, product(runtime, x, vectors_), all_indices(size_));
  }
}

Matrix Spectrum::rows(const Runtime& runtime, const Indices& which) const {
  if (sparse_ == nullptr) return select_rows(vectors_, which);
  return transposed(sparse_->rows_times(runtime, vectors_, which));
}

}  // namespace conjugate
