// Quantiles and tails of mixtures of Student t distributions.
#pragma once

#include "base/runtime.h"
#include "base/types.h"

namespace conjugate {

// One mixture for each row. The components, in columns, share their weights and degrees of freedom.
// A row with a missing entry gives NaN.
struct Mixtures {
  ConstMatrixMap location;
  ConstMatrixMap scale;
  Array weight;
  double df;
};

// A column for each probability.
Matrix quantiles(const Runtime& runtime, const Mixtures& mixtures, const Array& probabilities);

// The two ends of the shortest interval that holds `level` of each mixture.
Matrix shortest_intervals(const Runtime& runtime, const Mixtures& mixtures, double level);

// The mass of each mixture strictly below x, or above it, to many digits however small it is.
Vector tail_masses(const Runtime& runtime, const Mixtures& mixtures, double x, bool lower);

}  // namespace conjugate
