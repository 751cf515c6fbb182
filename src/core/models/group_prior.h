// The prior of a grouping's effects. Those of each level are independent N(0, sigma^2 L L'), where
// L = diag(lambda)^(-1/2) C, and C is the Cholesky factor of a correlation matrix.
#pragma once

#include <cmath>

#include "base/types.h"

namespace conjugate {

struct GroupPrior {
  // A partial correlation, given the effects before `column`. It is tanh(log lambda) for its block.
  struct Correlation {
    Index row;
    Index column;
    Index block;
  };

  Matrix map;      // each effect's covariate, as a combination of the summary's
  Indices blocks;  // of each effect's lambda; empty if the effects are flat
  std::vector<Correlation> correlations;  // by column
  Index baseline;                         // a level that is held at zero, or -1

  bool is_flat() const { return blocks.empty(); }
  Index width() const { return map.cols(); }

  // L
  Matrix root(const Vector& lambda) const {
    Matrix out = Matrix::Identity(width(), width());
    for (const Correlation& partial : correlations) {
      const double t = std::log(lambda(partial.block));
      out(partial.row, partial.column) = out(partial.row, partial.row) * std::tanh(t);
      out(partial.row, partial.row) /= std::cosh(t);
    }
    for (Index k = 0; k < width(); ++k) out.row(k) /= std::sqrt(lambda(blocks[k]));
    return out;
  }

  struct Precision {
    Matrix matrix;  // (L L')^-1
    double log_determinant;
  };

  Precision precision(const Vector& lambda) const {
    const Matrix l = root(lambda);
    Matrix inverse = Matrix::Identity(width(), width());
    for (Index k = 0; k < width(); ++k) {
      for (Index j = 0; j < k; ++j) inverse.row(k) -= l(k, j) * inverse.row(j);
      inverse.row(k) /= l(k, k);
    }
    return {inverse.transpose().lazyProduct(inverse), -2 * l.diagonal().array().log().sum()};
  }
};

}  // namespace conjugate
