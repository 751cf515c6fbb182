// Natural cubic splines, as a polynomial on each piece of the line. The k knots cut it into k + 1
// pieces, and only four of the basis functions are not zero on any one.
#pragma once

#include <array>

#include "base/view.h"

namespace conjugate {

struct Spline {
  static constexpr Index kOrder = 4;

  const double* knots = nullptr;
  Index count = 0;
  // For each piece and each of its functions, the coefficients of the powers of the distance from
  // its first knot.
  const double* cubics = nullptr;

  // The values of the functions from `first` on. Those outside [0, count - 1) are not in the basis.
  struct Row {
    Index first;
    std::array<double, kOrder> values;
  };

  Row at(double x) const {
    // Bisection without branches, since successive rows fall anywhere.
    Index start = 0;
    for (Index size = count; size > 1; size -= size / 2)
      start += knots[start + size / 2] <= x ? size / 2 : 0;
    const Index piece = start + (knots[start] <= x ? 1 : 0);
    const double u = x - knots[start];
    Row row{piece - 3, {}};
    const double* c = cubics + piece * kOrder * kOrder;
    for (double& value : row.values) {
      value = c[0] + u * (c[1] + u * (c[2] + u * c[3]));
      c += kOrder;
    }
    return row;
  }

  double at(double x, Index function) const {
    const Row row = at(x);
    const Index k = function - row.first;
    // The product carries a missing x.
    return k >= 0 && k < kOrder ? row.values[k] : 0 * x;
  }
};

}  // namespace conjugate
