// The nearest maximum of a log density, by Newton's method in a trust region.
#pragma once

#include "integration/density.h"

namespace conjugate {

struct Mode {
  Vector point;
  double value;
  Slopes slopes;  // at the last point where they were needed
};

// Climbs within `bounds` until it expects to gain less than `tolerance`. Where the density has no
// information matrix, BFGS updates stand in for one.
Mode find_mode(const Runtime& runtime, const LogDensity& density, const Vector& start,
               const Box& bounds, double tolerance);

}  // namespace conjugate
