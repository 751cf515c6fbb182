// A few of many weighted points that integrate smooth functions as all of them do. By
// Caratheodory's theorem, as many points as there are functions can match their integrals with
// positive weights.
#pragma once

#include "base/types.h"

namespace conjugate {

struct Selection {
  Indices rows;
  Array weight;
};

// Matches the columns of `values`, and about `budget` polynomials in the points' coordinates once
// those are squeezed into (-1, 1). It never has fewer than all the quadratics.
Selection recombine(const Matrix& points, const Array& weight, const Matrix& values, Index budget);

}  // namespace conjugate
