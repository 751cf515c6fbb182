// The Eigen types of the baseline build, and their conversion to views.
#pragma once

#include <Eigen/Core>
#include <numeric>
#include <vector>

#include "base/view.h"

namespace conjugate {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using Array = Eigen::ArrayXd;
using MatrixRef = Eigen::Ref<Matrix>;
using ConstMatrixRef = Eigen::Ref<const Matrix>;
using ConstMatrixMap = Eigen::Map<const Matrix>;
using Indices = std::vector<Index>;

template <typename Container>
Index length(const Container& x) {
  return static_cast<Index>(x.size());
}

inline Indices all_indices(Index count) {
  Indices out(count);
  std::iota(out.begin(), out.end(), 0);
  return out;
}

inline Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

template <typename Dense>
View view(Dense&& x) {
  return {x.data(), x.rows(), x.cols(), x.outerStride()};
}

template <typename Dense>
ConstView const_view(const Dense& x) {
  return {x.data(), x.rows(), x.cols(), x.outerStride()};
}

inline Matrix select_columns(const ConstMatrixRef& x, const Indices& columns) {
  Matrix out(x.rows(), length(columns));
  for (Index j = 0; j < out.cols(); ++j) out.col(j) = x.col(columns[j]);
  return out;
}

inline Matrix select_rows(const ConstMatrixRef& x, const Indices& rows) {
  Matrix out(length(rows), x.cols());
  for (Index j = 0; j < out.cols(); ++j) {
    for (Index i = 0; i < out.rows(); ++i) out(i, j) = x(rows[i], j);
  }
  return out;
}

}  // namespace conjugate
