#include "integration/gauss_rule.h"

#include "linalg/tridiagonal.h"

namespace conjugate {

Recurrence recurrence(const Rule& points, Index size) {
  std::vector<Vector> basis{(points.weight / points.weight.sum()).sqrt()};
  const double rounding = 1e-14 * points.node.abs().maxCoeff();
  Recurrence out{Vector(size), Vector(size)};
  for (Index k = 0;; ++k) {
    Vector next = points.node * basis[k].array();
    out.centre(k) = next.dot(basis[k]);
    for (int pass = 0; pass < 2 && k + 1 < size; ++pass) {
      for (const Vector& earlier : basis) next -= earlier.dot(next) * earlier;
    }
    out.link(k) = next.norm();
    if (k + 1 == size || !(out.link(k) > rounding))
      return {out.centre.head(k + 1), out.link.head(k)};
    basis.emplace_back(next / out.link(k));
  }
}

// Golub and Welsch: the nodes are the eigenvalues of the recurrence's matrix.
Rule gauss_rule(const Rule& points, Index size) {
  if (points.node.size() <= size) return points;
  const Recurrence found = recurrence(points, size);
  const Eigensystem system = tridiagonal_eigen(found.centre, found.link);
  return {system.values, points.weight.sum() * system.vectors.row(0).transpose().array().square()};
}

}  // namespace conjugate
