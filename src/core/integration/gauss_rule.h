// Gauss rules: a few weighted points with the same moments as many.
#pragma once

#include "integration/grid.h"

namespace conjugate {

// The three-term recurrence of the orthonormal polynomials of weighted points.
struct Recurrence {
  Vector centre;
  Vector link;
};

// By Lanczos's method. It has `size` centres, or as many as there are distinct points.
Recurrence recurrence(const Rule& points, Index size);

// At most `size` points, in order, that have the first 2 size moments of the given ones.
Rule gauss_rule(const Rule& points, Index size);

}  // namespace conjugate
