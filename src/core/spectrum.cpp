#include "spectrum.h"

#include <Eigen/Jacobi>
#include <cmath>
#include <stdexcept>

#include "elimination.h"
#include "linalg.h"

namespace conjugate {
namespace {

// Eigenvectors of ZZ' whose values are above this share of the largest need no polishing.
constexpr double kReliable = 1e-4;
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
Indices polish(const Runtime& runtime, const Vector& noise, Index doubtful, Matrix& w,
               Vector& response) {
  std::vector<bool> is_null(w.cols(), false);
  bool changed = true;
  for (int sweep = 0; changed && sweep < kMaxSweeps; ++sweep) {
    changed = false;
    for (Index i = 0; i < w.cols(); ++i) {
      if (!is_null[i]) is_null[i] = (w.col(i).array().abs() <= noise.array()).all();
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

}  // namespace

Spectrum decompose(const Runtime& runtime, const Reduction& reduction) {
  const ConstMatrixMap z = reduction.rows();
  if (z.rows() == 0) return {Matrix(z.cols(), 0), {}, {}, reduction.residual};
  Matrix left = row_gram(runtime, z, reduction.scale);
  Vector values(z.rows());
  if (!runtime.routines->eigen(view(left), values.data())) {
    throw std::runtime_error(
        "The eigenvalues of the design did not converge; rescale its columns.");
  }
  Matrix w = product(runtime, z, left, Use::kTransposed);
  w.array().colwise() *= reduction.scale.array();
  Vector response = product(runtime, left, reduction.response, Use::kTransposed);
  const Index doubtful = (values.array() < kReliable * values.maxCoeff()).count();
  const Indices kept = polish(runtime, reduction.noise, doubtful, w, response);

  Spectrum out;
  out.response = select_rows(response, kept);
  out.vectors = length(kept) == w.cols() ? std::move(w) : select_columns(w, kept);
  out.values = out.vectors.colwise().squaredNorm();
  for (Index j = 0; j < out.values.size(); ++j) out.vectors.col(j) /= std::sqrt(out.values(j));
  for (const Index i : kept) response(i) = 0;
  out.residual = reduction.residual + response.squaredNorm();
  const double rounding = reduction.response_noise + 100 * kRounding * out.response.norm();
  if (length(kept) < z.rows() && std::sqrt(out.residual) <= rounding) out.residual = 0;
  return out;
}

}  // namespace conjugate
