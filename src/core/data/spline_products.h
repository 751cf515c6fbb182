// The cross-products of splines that are terms by themselves. A row of each is four values side by
// side, so these are sums of small blocks.
#pragma once

#include "data/columns.h"

namespace conjugate {

struct LoneSpline {
  Index first;  // its first column
  const Variable* variable;
};

// For the rows from `first` that `dense` holds, weighted, after a column of the roots of their
// weights. Adds to the upper triangle of `gram`, whose leading row and column are the constant's,
// and to `across`, which has a row for each dense column. Each spline has at least four columns.
void add_spline_products(const Columns& x, const std::vector<LoneSpline>& splines, Index first,
                         const ConstMatrixRef& dense, Matrix& gram, Matrix& across);

}  // namespace conjugate
