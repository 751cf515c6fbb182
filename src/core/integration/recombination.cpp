#include "integration/recombination.h"

#include <algorithm>
#include <cmath>

namespace conjugate {
namespace {

// Each product of Chebyshev polynomials is an earlier product times one more.
struct Product {
  Index earlier;
  Index axis;
  Index degree;
  Index total;
};

std::vector<Product> products(Index dimension, Index most, Index most_alone) {
  std::vector<Product> out{{-1, -1, 0, 0}};
  for (Index axis = 0; axis < dimension; ++axis) {
    for (Index earlier = 0, count = length(out); earlier < count; ++earlier) {
      const Index room = earlier == 0 ? std::max(most, most_alone) : most - out[earlier].total;
      for (Index degree = 1; degree <= room; ++degree)
        out.push_back({earlier, axis, degree, out[earlier].total + degree});
    }
  }
  return out;
}

// A column for each point.
Matrix features(const Matrix& points, const Array& weight, const Matrix& values, Index budget) {
  const Index d = points.cols();
  const Index alone = budget >= 100 ? 6 : budget >= 30 || d == 1 ? 4 : 3;
  Index most = 2;
  while (most < 30 && length(products(d, most + 1, alone)) <= budget) ++most;
  const std::vector<Product> terms = products(d, most, alone);

  const Vector centre = points.transpose().lazyProduct(weight.matrix());
  const Matrix gaps = points.rowwise() - centre.transpose();
  const Array reach =
      3 * gaps.cwiseAbs2().transpose().lazyProduct(weight.matrix()).array().sqrt() + 1e-12;
  const Array size = values.cwiseAbs().transpose().lazyProduct(weight.matrix()).array() + 1e-300;
  Matrix out(length(terms) + values.cols(), points.rows());
  Matrix chebyshev = Matrix::Ones(d, std::max(most, alone) + 1);
  for (Index i = 0; i < points.rows(); ++i) {
    chebyshev.col(1) = (gaps.row(i).transpose().array() / reach).tanh();
    for (Index k = 2; k < chebyshev.cols(); ++k)
      chebyshev.col(k) =
          2 * chebyshev.col(1).cwiseProduct(chebyshev.col(k - 1)) - chebyshev.col(k - 2);
    out(0, i) = 1;
    for (Index k = 1; k < length(terms); ++k)
      out(k, i) = out(terms[k].earlier, i) * chebyshev(terms[k].axis, terms[k].degree);
    out.col(i).tail(values.cols()) = values.row(i).transpose().array() / size;
  }
  return out;
}

// Gauss-Jordan elimination, so that `column` becomes the unit vector of `row`.
void pivot(Matrix& tableau, Index row, Index column, Index first) {
  Vector others = tableau.col(column) / tableau(row, column);
  others(row) = 1 - 1 / tableau(row, column);
  for (Index j = first; j < tableau.cols(); ++j) tableau.col(j) -= tableau(row, j) * others;
}

// Multipliers for the columns, none negative and no more of them positive than there are rows, that
// leave the sum of the columns as it is. Each column outside a basis hands its multiplier to the
// basis, or takes the place of the first there to reach zero.
Array sparse_multipliers(Matrix tableau) {
  Array multiplier = Array::Ones(tableau.cols());
  Indices basis(tableau.rows(), -1);
  std::vector<bool> in_basis(tableau.cols(), false);
  const double rounding = 1e-13 * tableau.row(0).sum();
  for (Index row = 0; row < tableau.rows(); ++row) {
    Index column = 0;
    if (tableau.row(row).cwiseAbs().maxCoeff(&column) <= rounding) {
      tableau.row(row).setZero();
      continue;
    }
    pivot(tableau, row, column, 0);
    basis[row] = column;
    in_basis[column] = true;
  }
  for (Index column = 0; column < tableau.cols(); ++column) {
    if (in_basis[column]) continue;
    double moved = multiplier(column);
    Index leaving = -1;
    for (Index row = 0; row < tableau.rows(); ++row) {
      if (basis[row] < 0 || multiplier(basis[row]) + moved * tableau(row, column) >= 0) continue;
      moved = -multiplier(basis[row]) / tableau(row, column);
      leaving = row;
    }
    for (Index row = 0; row < tableau.rows(); ++row) {
      if (basis[row] >= 0)
        multiplier(basis[row]) =
            std::max(multiplier(basis[row]) + moved * tableau(row, column), 0.0);
    }
    multiplier(column) -= moved;
    if (leaving < 0) continue;
    multiplier(basis[leaving]) = 0;
    basis[leaving] = column;
    pivot(tableau, leaving, column, column + 1);
  }
  return multiplier;
}

}  // namespace

// Each round deals the points into twice as many groups as there are functions, and keeps half the
// groups (Litterer and Lyons, 2012).
Selection recombine(const Matrix& points, const Array& weight, const Matrix& values, Index budget) {
  Selection all;
  for (Index i = 0; i < weight.size(); ++i) {
    if (weight(i) > 1e-14) all.rows.push_back(i);
  }
  all.weight = select_rows(weight.matrix(), all.rows);
  all.weight /= all.weight.sum();
  const Index d = points.cols();
  if (length(all.rows) <= std::max(2 * budget, (d + 1) * (d + 2))) return all;

  const Matrix functions =
      features(select_rows(points, all.rows), all.weight, select_rows(values, all.rows), budget);
  Array share = all.weight;
  Indices alive = all_indices(share.size());
  while (length(alive) > functions.rows()) {
    const Index groups = std::min(2 * functions.rows(), length(alive));
    Matrix sums = Matrix::Zero(functions.rows(), groups);
    for (Index k = 0; k < length(alive); ++k)
      sums.col(k % groups) += share(alive[k]) * functions.col(alive[k]);
    const Array multiplier = sparse_multipliers(std::move(sums));
    for (Index k = 0; k < length(alive); ++k) share(alive[k]) *= multiplier(k % groups);
    alive.erase(
        std::remove_if(alive.begin(), alive.end(), [&](Index i) { return !(share(i) > 0); }),
        alive.end());
  }
  if (!(functions.lazyProduct((share - all.weight).matrix()).norm() < 1e-6)) return all;
  Selection out{{}, select_rows(share.matrix(), alive)};
  for (const Index i : alive) out.rows.push_back(all.rows[i]);
  out.weight /= out.weight.sum();
  return out;
}

}  // namespace conjugate
