#include "models/sparse_reduction.h"

#include <cmath>
#include <utility>

#include "linalg/elimination.h"
#include "linalg/linalg.h"

namespace conjugate {

Reflection::Reflection(const SparseMatrix& rows, const Indices& columns)
    : vectors_(Matrix::Zero(rows.rows, length(columns))),
      triangle_(Matrix::Zero(length(columns), length(columns))) {
  for (Index k = 0; k < length(columns) && full_rank_; ++k) {
    Vector column = rows.column(columns[k]);
    const double size = column.norm();
    apply(column);
    auto rest = column.tail(rows.rows - k);
    const double pivot = -std::copysign(rest.norm(), rest(0));
    // Anything near aliasing is left to the dense elimination, which decides rank with care.
    full_rank_ = std::abs(pivot) > 1e-7 * size;
    triangle_.col(k).head(k) = column.head(k);
    triangle_(k, k) = pivot;
    rest(0) -= pivot;
    vectors_.col(k).tail(rest.size()) = std::sqrt(2.0) * rest.normalized();
  }
}

void Reflection::apply(Eigen::Ref<Vector> x) const {
  for (Index k = 0; k < vectors_.cols(); ++k) x -= vectors_.col(k).dot(x) * vectors_.col(k);
}

// Q'a = a - V c, where each entry of c follows from V'a and the entries before it.
std::unique_ptr<const Shrunk> Reflection::apply(const Runtime& runtime, const SparseMatrix& rows,
                                                const Indices& columns, const Vector& scale,
                                                Matrix& top) const {
  const Index count = vectors_.cols();
  const Matrix overlaps = product(runtime, vectors_, vectors_, Use::kTransposed);
  Matrix along(count, length(columns));
  top.resize(count, length(columns));
  SparseMatrix rest;
  rest.rows = rows.rows - count;
  for (Index j = 0; j < length(columns); ++j) {
    for (Index k = 0; k < count; ++k) {
      along(k, j) = scale(j) * rows.dot(columns[j], vectors_.col(k).data()) -
                    overlaps.col(k).head(k).dot(along.col(j).head(k));
    }
    top.col(j) = -vectors_.topRows(count).lazyProduct(along.col(j));
    double squares = 0;
    rows.for_each(columns[j], [&](Index i, double value) {
      squares += std::pow(scale(j) * value, 2);
      if (i < count) top(i, j) += scale(j) * value;
    });
    // A column that is mostly projected out, such as a year, is stored as what is left of it. As a
    // difference it would lose digits in every product.
    if (top.col(j).squaredNorm() > 0.75 * squares) {
      Vector column = scale(j) * rows.column(columns[j]);
      apply(column);
      if (column.tail(rest.rows).norm() > kRounding * std::sqrt(squares))
        rest.push(0, column.tail(rest.rows));
      along.col(j).setZero();
    } else {
      rows.for_each(columns[j], [&](Index i, double value) {
        if (i >= count) rest.push(i - count, scale(j) * value);
      });
    }
    rest.end_column();
  }
  Matrix left = vectors_.bottomRows(rest.rows);
  return std::make_unique<SparseShrunk>(runtime, std::move(rest), std::move(left),
                                        std::move(along));
}

}  // namespace conjugate
