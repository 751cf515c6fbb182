#include "models/transform.h"

#include <algorithm>

#include "linalg/linalg.h"

namespace conjugate {

bool Transform::keeps(Index j) const {
  return j < coordinates && !std::binary_search(changed.begin(), changed.end(), j) &&
         columns.row(j).isZero(0);
}

Matrix Transform::combinations(const Runtime& runtime, const ConstMatrixRef& x) const {
  Matrix mapped = product(runtime, x, columns);
  if (length(changed) == coordinates) return mapped;
  const Index shared = std::min(coordinates, coefficients());
  Matrix out(x.rows(), coordinates);
  out.leftCols(shared) = x.leftCols(shared);
  for (Index k = 0; k < length(changed); ++k) out.col(changed[k]) = mapped.col(k);
  return out;
}

Matrix Transform::apply(const Runtime& runtime, Matrix u) const {
  if (is_identity()) return u;
  Matrix out = product(runtime, select_columns(u, changed), columns, Use::kAsIs, Use::kTransposed);
  for (const Index j : changed) u.col(j).setZero();
  const Index shared = std::min(coordinates, coefficients());
  out.leftCols(shared) += u.leftCols(shared);
  return out;
}

}  // namespace conjugate
